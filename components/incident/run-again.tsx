"use client";

import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { rerun } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useChange } from "@/components/api/queries";
import { Button } from "@/components/ui/button";

/** Stays on the incident, which takes in the new run and shows its progress. */
export function RunAgain({ runId, running }: { runId: string; running: boolean }): ReactNode {
  const { send, busy, error } = useChange(rerun);
  return (
    <>
      <Button
        variant="primary"
        icon={RotateCw}
        title="Investigate the same window again, and compare the two."
        busy={busy || running}
        onClick={() => {
          send(runId);
        }}
      >
        Run again
      </Button>
      {error && (
        <div className="w-full">
          <ErrorNotice error={error} />
        </div>
      )}
    </>
  );
}
