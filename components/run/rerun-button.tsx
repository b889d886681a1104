"use client";

import { useMutation } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { runJsonPath, send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { runPath } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";

export function RerunButton({ id }: { id: string }): ReactNode {
  const router = useRouter();
  const { mutate, error, isPending, isSuccess } = useMutation({
    mutationFn: () => send<{ id: string }>("POST", `${runJsonPath(id)}/rerun`),
    onSuccess: (started) => {
      router.push(runPath(started.id));
    },
  });
  return (
    <>
      <Button
        variant="primary"
        icon={RotateCw}
        title="Investigate the same window as a new run. This one stays as it is."
        busy={isPending || isSuccess}
        onClick={() => {
          mutate();
        }}
        label="Run again"
      />
      {error && (
        <div className="absolute top-full right-0 z-10 mt-2 w-72 rounded-lg shadow-lg">
          <ErrorNotice error={error} />
        </div>
      )}
    </>
  );
}
