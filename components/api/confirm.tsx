"use client";

import { Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { useRef, useState, type ComponentProps, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { Button } from "@/components/ui/button";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { useHydrated } from "@/components/ui/hooks";
import type { Subject } from "@/lib/model/share";
import { incidentApiPath, send, subjectApiPath } from "./client";
import { ErrorNotice } from "./error-notice";
import { useChange, useFinalChange, type Change } from "./queries";

const GOES = {
  run: "Its records and evidence go for good, and its links stop working.",
  incident: "Its notes and timeline go for good, and its links stop working.",
};
const AFTERWARDS = { run: "/", incident: "/incidents" };

export function DeleteButton({ subject }: { subject: Subject }): ReactNode {
  const { kind } = subject;
  const [withRuns, setWithRuns] = useState(false);
  return (
    <ConfirmDialog
      trigger={<Button icon={Trash2} aria-label={`Delete this ${kind}`} title={`Delete this ${kind}`} />}
      title={`Delete this ${kind}?`}
      description={GOES[kind]}
      label="Delete"
      path={`${subjectApiPath(subject)}${withRuns ? "?runs=delete" : ""}`}
      afterwards={AFTERWARDS[kind]}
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
  return (
    <ConfirmDialog
      trigger={<Button aria-label={`Revoke ${label}`}>Revoke</Button>}
      title={`Revoke the token for ${label}?`}
      description="Whatever uses it is refused from its next request on. This cannot be undone."
      label="Revoke token"
      path={`/api/v1/tokens/${encodeURIComponent(id)}`}
    />
  );
}

interface DialogProps extends Pick<ComponentProps<typeof Dialog>, "trigger" | "title" | "description"> {
  label: string;
  /** What to delete in the API. */
  path: string;
  /** The page to go to. Left out, it is this one, which then no longer has the dialog. */
  afterwards?: string;
  children?: ReactNode;
}

function ConfirmDialog({ label, path, afterwards, children, ...dialog }: DialogProps): ReactNode {
  const router = useRouter();
  const change = useFinalChange(async () => {
    await send("DELETE", path);
    if (afterwards) router.replace(afterwards);
    else router.refresh();
  });
  return (
    <Dialog {...dialog} onOpenChange={change.reset}>
      {children}
      <ErrorNotice error={change.error} />
      <DialogActions close="Keep it">
        <Button variant="danger" busy={change.busy} onClick={change.send}>
          {label}
        </Button>
      </DialogActions>
    </Dialog>
  );
}

interface Props {
  label: string;
  /** Tells the button from those beside it, for a screen reader. */
  about: string;
  question: string;
  change: Change;
}

const SMALL = "hover:bg-sunken rounded-md px-2 py-1 font-medium disabled:opacity-60";

/** A quiet button in a list, for a change that takes a second click. */
export function ConfirmButton({ label, about, question, change }: Props): ReactNode {
  const hydrated = useHydrated();
  const [asking, setAsking] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  if (!asking) {
    return (
      <button
        ref={opener}
        type="button"
        aria-label={`${label} ${about}`}
        disabled={!hydrated}
        onClick={() => {
          setAsking(true);
        }}
        className={`${SMALL} text-muted hover:text-ink -my-1 -mr-2 ml-auto shrink-0 text-xs print:hidden`}
      >
        {label}
      </button>
    );
  }
  const keep = (): void => {
    flushSync(() => {
      setAsking(false);
    });
    change.reset();
    opener.current?.focus();
  };
  return (
    <div role="group" aria-label={question} className="flex w-full flex-wrap items-center gap-1.5 text-xs">
      <span className="text-ink mr-auto">{question}</span>
      <button type="button" autoFocus onClick={keep} className={`${SMALL} text-ink border-line-strong border`}>
        Keep
      </button>
      <button
        type="button"
        disabled={change.busy}
        onClick={change.send}
        className={`${SMALL} text-bad-ink border-bad border`}
      >
        {label}
      </button>
      <div className="w-full empty:hidden">
        <ErrorNotice error={change.error} />
      </div>
    </div>
  );
}

export function DeleteNoteButton({ incidentId, noteId }: { incidentId: string; noteId: string }): ReactNode {
  const change = useChange(() => send("DELETE", `${incidentApiPath(incidentId)}/notes/${encodeURIComponent(noteId)}`));
  return <ConfirmButton label="Delete" about="this note" question="Delete this note for good?" change={change} />;
}

export function TakeOutButton({ incidentId, runId }: { incidentId: string; runId: string }): ReactNode {
  const change = useChange(() => send("DELETE", `${incidentApiPath(incidentId)}/runs/${encodeURIComponent(runId)}`));
  const question = "The run is kept, but no longer counts here.";
  return <ConfirmButton label="Take out" about="this run" question={question} change={change} />;
}
