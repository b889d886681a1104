import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";

export function ChangeError({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <Notice tone="bad" alert>
        {error.message}
      </Notice>
    )
  );
}
