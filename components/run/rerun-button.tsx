"use client";

import { useMutation } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { rerun } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { runPath } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import { ActionLabel } from "@/components/ui/button-look";

export function RerunButton({ id }: { id: string }): ReactNode {
  const router = useRouter();
  const { mutate, error, isPending, isSuccess } = useMutation({
    mutationFn: rerun,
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
          mutate(id);
        }}
      >
        <ActionLabel>Run again</ActionLabel>
      </Button>
      {error && (
        <div className="absolute top-full right-0 z-10 mt-2 w-72 rounded-lg shadow-lg">
          <ErrorNotice error={error} />
        </div>
      )}
    </>
  );
}
