import { withQuery } from "@/components/shell/paths";
import type { IncidentStatus } from "@/lib/model/briefing";
import type { Incident, IncidentEvent, IncidentSummary, NoteAudience } from "@/lib/model/incident";
import { call, send, subjectApiPath } from "./client";

/** A field that is left out stays as it is, and a blank clears the owner or the next update. */
export interface IncidentChange {
  title?: string;
  status?: IncidentStatus;
  owner?: string;
  nextUpdateAt?: string;
  timezone?: string;
}

const pathOf = (id: string): string => subjectApiPath({ kind: "incident", id });

export async function searchIncidents(search: string, limit: number, signal: AbortSignal): Promise<IncidentSummary[]> {
  const path = withQuery("/api/v1/incidents", { search, limit: String(limit) });
  return (await call<{ incidents: IncidentSummary[] }>(path, { signal })).incidents;
}

export function openIncident(runId: string, details: IncidentChange): Promise<Incident> {
  return send("POST", "/api/v1/incidents", { runs: [runId], ...details });
}

export function changeIncident(id: string, change: IncidentChange): Promise<Incident> {
  return send("PATCH", pathOf(id), change);
}

export function addRun(id: string, runId: string): Promise<Incident> {
  return send("POST", `${pathOf(id)}/runs`, { run: runId });
}

export function removeRun(id: string, runId: string): Promise<Incident> {
  return send("DELETE", `${pathOf(id)}/runs/${encodeURIComponent(runId)}`);
}

export function addNote(id: string, note: { text: string; audience: NoteAudience }): Promise<IncidentEvent> {
  return send("POST", `${pathOf(id)}/notes`, note);
}

export function deleteNote(id: string, noteId: string): Promise<unknown> {
  return send("DELETE", `${pathOf(id)}/notes/${encodeURIComponent(noteId)}`);
}
