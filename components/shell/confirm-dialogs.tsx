"use client";

import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState, type ComponentProps, type ReactNode } from "react";
import { send, subjectApiPath } from "@/components/api/client";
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
  return (
    <ConfirmDialog
      trigger={<Button icon={Trash2} aria-label={`Delete this ${kind}`} title={`Delete this ${kind}`} />}
      title={`Delete this ${kind}?`}
      description={GOES[kind]}
      label="Delete"
      request={() => send("DELETE", `${subjectApiPath(subject)}${withRuns ? "?runs=delete" : ""}`)}
      onSuccess={() => {
        router.replace(AFTERWARDS[kind]);
      }}
    >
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
    </ConfirmDialog>
  );
}

export function RevokeTokenButton({ id, label }: { id: string; label: string }): ReactNode {
  const router = useRouter();
  return (
    <ConfirmDialog
      trigger={<Button aria-label={`Revoke ${label}`}>Revoke</Button>}
      title={`Revoke the token for ${label}?`}
      description="Whatever uses it is refused from its next request on. This cannot be undone."
      label="Revoke token"
      request={() => send("DELETE", `/api/v1/tokens/${encodeURIComponent(id)}`)}
      onSuccess={() => {
        router.refresh();
      }}
    />
  );
}

interface Props extends Pick<ComponentProps<typeof Dialog>, "trigger" | "title" | "description"> {
  label: string;
  request: () => Promise<unknown>;
  /** Leads to a page that no longer has the dialog, which stays busy until then. */
  onSuccess: () => void;
  children?: ReactNode;
}

function ConfirmDialog({ label, request, onSuccess, children, ...dialog }: Props): ReactNode {
  const { mutate, isPending, isSuccess, error, reset } = useMutation({ mutationFn: request, onSuccess });
  return (
    <Dialog {...dialog} onOpenChange={reset}>
      {children}
      <ErrorNotice error={error} />
      <DialogActions>
        <DialogClose asChild>
          <Button>Keep it</Button>
        </DialogClose>
        <Button
          variant="danger"
          busy={isPending || isSuccess}
          onClick={() => {
            mutate();
          }}
        >
          {label}
        </Button>
      </DialogActions>
    </Dialog>
  );
}
