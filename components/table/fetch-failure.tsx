import type { ReactNode } from "react";
import { ErrorNotice } from "@/components/api/error-notice";
import { Button } from "@/components/ui/button";

export function FetchFailure({ error, retry }: { error: Error | null; retry: () => void }): ReactNode {
  if (!error) return null;
  return (
    <div className="flex items-center gap-3">
      <div className="min-w-0 flex-1">
        <ErrorNotice error={error}>Not every row could be loaded.</ErrorNotice>
      </div>
      <Button onClick={retry}>Try again</Button>
    </div>
  );
}
