"use client";

import type { ReactNode } from "react";
import { deleteNote, removeRun } from "@/components/api/incidents";
import { useChange } from "@/components/api/use-change";
import { ConfirmButton } from "./confirm-button";

export function DeleteNoteButton({ incidentId, noteId }: { incidentId: string; noteId: string }): ReactNode {
  const change = useChange(() => deleteNote(incidentId, noteId));
  return <ConfirmButton label="Delete" about="this note" question="Delete this note for good?" change={change} />;
}

export function TakeOutButton({ incidentId, runId }: { incidentId: string; runId: string }): ReactNode {
  const change = useChange(() => removeRun(incidentId, runId));
  const question = "The run is kept, but no longer counts here.";
  return <ConfirmButton label="Take out" about="this run" question={question} change={change} />;
}
