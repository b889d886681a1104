"use client";

import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState, type ReactNode } from "react";
import { deleteSubject } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { Button } from "@/components/ui/button";
import { Dialog, DialogActions, DialogClose } from "@/components/ui/dialog";
import type { Subject } from "@/lib/model/share";

const GOES = {
  run: "Its records and evidence go for good, and its links stop working.",
  incident: "Its notes and timeline go for good, and its links stop working.",
};
const AFTERWARDS = { run: "/", incident: "/incidents" };

export function DeleteButton({ subject }: { subject: Subject }): ReactNode {
  const { kind } = subject;
  const router = useRouter();
  const [withRuns, setWithRuns] = useState(false);
  const { mutate, isPending, isSuccess, error, reset } = useMutation({
    mutationFn: () => deleteSubject(subject, withRuns),
    onSuccess: () => {
      router.replace(AFTERWARDS[kind]);
    },
  });
  const busy = isPending || isSuccess;
  const trigger = <Button icon={Trash2} aria-label={`Delete this ${kind}`} title={`Delete this ${kind}`} />;
  return (
    <Dialog trigger={trigger} title={`Delete this ${kind}?`} description={GOES[kind]} onOpenChange={reset}>
      {kind === "incident" && (
        <label className="flex cursor-pointer items-center gap-2">
          <input
            type="checkbox"
            checked={withRuns}
            onChange={(event) => {
              setWithRuns(event.target.checked);
            }}
            className="accent-ink size-4 shrink-0"
          />
          Delete its runs too, with their records
        </label>
      )}
      <ErrorNotice error={error} />
      <DialogActions>
        <DialogClose asChild>
          <Button>Keep it</Button>
        </DialogClose>
        <Button
          variant="danger"
          busy={busy}
          onClick={() => {
            if (!busy) mutate();
          }}
        >
          Delete
        </Button>
      </DialogActions>
    </Dialog>
  );
}
