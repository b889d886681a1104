import { signInPath, withQuery } from "@/components/shell/paths";
import { basePathOf, within } from "@/components/ui/base-path";
import type { Checkup } from "@/lib/model/checkup";
import type { Incident, IncidentEvent, IncidentSummary, NoteAudience } from "@/lib/model/incident";
import type { IncidentStatus } from "@/lib/model/incident-status";
import type { RiskReview } from "@/lib/model/risk";
import type { LiveStatus } from "@/lib/model/run-state";
import type { Audience, NewShare, Share, Subject } from "@/lib/model/share";
import type { NewToken, Token } from "@/lib/model/token";

export class ApiError extends Error {
  constructor(
    message: string,
    readonly field: string | null = null,
    /** Null where the server did not answer. */
    readonly status: number | null = null,
  ) {
    super(message);
  }
}

interface Accepted {
  id: string;
}

export function runJsonPath(id: string): string {
  return `/api/v1/runs/${encodeURIComponent(id)}`;
}

export function runFilePath(id: string, name: string): string {
  return `${runJsonPath(id)}/files/${name}`;
}

/** One of a run's lists in each format that it comes in. */
export function runFileFormats(
  id: string,
  list: string,
  filter: Record<string, string | null> = {},
): { format: string; href: string }[] {
  return ["CSV", "JSON"].map((format) => ({
    format,
    href: withQuery(runFilePath(id, `${list}.${format.toLowerCase()}`), filter),
  }));
}

export function reviewPipeline(id: string): Promise<RiskReview> {
  return call(`/api/v1/pipelines/${encodeURIComponent(id)}/review`, { method: "POST" });
}

export function runDoctor(pipeline: string | null): Promise<Checkup> {
  return call(withQuery("/api/v1/doctor", { pipeline }), { method: "POST" });
}

export function startRun(form: FormData): Promise<Accepted> {
  return call("/api/v1/runs", { method: "POST", body: form });
}

export function rerun(id: string): Promise<Accepted> {
  return call(`${runJsonPath(id)}/rerun`, { method: "POST" });
}

export function cancelRun(id: string): Promise<Accepted> {
  return call(`${runJsonPath(id)}/cancel`, { method: "POST" });
}

export function fetchStatus(id: string, signal: AbortSignal): Promise<LiveStatus> {
  return call(`${runJsonPath(id)}/status`, { signal });
}

export function send<T>(method: "POST" | "PATCH" | "DELETE", path: string, body?: unknown): Promise<T> {
  if (body === undefined) return call(path, { method });
  return call(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

/** Under a share link the call goes through the link, which is then its only credential. */
export async function call<T>(path: string, init: RequestInit = {}): Promise<T> {
  const response = await fetch(within(basePathOf(window.location.pathname), path), init).catch(() => {
    throw new ApiError("The Rowtrace server does not answer. Check that it is still running.");
  });
  const { ok, status } = response;
  if (ok) return (status === 204 ? undefined : await response.json()) as T;
  // The server's own words for this are meant for scripts.
  if (status === 401 && !window.location.pathname.startsWith(signInPath())) {
    throw new ApiError("Your session has ended.", null, status);
  }
  const { error } = (await response.json().catch(() => ({}))) as { error?: { message: string; field: string | null } };
  throw new ApiError(error?.message ?? `The server answered with status ${status}.`, error?.field, status);
}

export function subjectApiPath({ kind, id }: Subject): string {
  return `/api/v1/${kind}s/${encodeURIComponent(id)}`;
}

export function deleteSubject(subject: Subject, withRuns: boolean): Promise<unknown> {
  return send("DELETE", `${subjectApiPath(subject)}${withRuns ? "?runs=delete" : ""}`);
}

/** With no account it goes through the provider. Either way the answer says where the browser goes next. */
export function signIn(
  next: string,
  account: { name: string; password: string } | null,
): Promise<{ location: string }> {
  return send("POST", account ? "/auth/sign-in" : "/auth/oidc", { ...account, next });
}

export function createToken(wanted: { label: string; role: string; expiresIn: string }): Promise<NewToken> {
  return send("POST", "/api/v1/tokens", wanted);
}

export function revokeToken(id: string): Promise<Token> {
  return send("DELETE", `/api/v1/tokens/${encodeURIComponent(id)}`);
}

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

export interface ShareRequest {
  audience: Audience;
  /** A duration such as 7d, or never. */
  expiresIn: string;
  label: string;
}

export async function fetchShares(subject: Subject, signal: AbortSignal): Promise<Share[]> {
  return (await call<{ shares: Share[] }>(`${subjectApiPath(subject)}/shares`, { signal })).shares;
}

export function createShare(subject: Subject, request: ShareRequest): Promise<NewShare> {
  return send("POST", `${subjectApiPath(subject)}/shares`, request);
}

export function revokeShare(id: string): Promise<Share> {
  return send("DELETE", `/api/v1/shares/${encodeURIComponent(id)}`);
}
