"use client";

import { useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { incidentApiPath, send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useChange, type Change } from "@/components/api/queries";
import { useHydrated } from "@/components/ui/hooks";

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
