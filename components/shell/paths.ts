import type { IncidentStatus } from "@/lib/model/briefing";
import type { Subject } from "@/lib/model/share";
import type { Reader } from "./reader";

export function pipelinePath(id: string): string {
  return `/pipelines/${encodeURIComponent(id)}`;
}

export function doctorPath(pipeline: string | null = null): string {
  return withQuery("/doctor", { pipeline });
}

export function runPath(id: string): string {
  return `/runs/${encodeURIComponent(id)}`;
}

export function incidentPath(id: string): string {
  return `/incidents/${encodeURIComponent(id)}`;
}

/** `next` is where to go afterwards. */
export function signInPath(next: string | null = null): string {
  return withQuery("/sign-in", { next: next === "/" ? null : next });
}

/** Values that say nothing are left out, so that each state of a page has one address. */
export function withQuery(path: string, query: Record<string, string | null>): string {
  const search = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return search.size > 0 ? `${path}?${search.toString()}` : path;
}

export type Query = Record<string, string | string[] | undefined>;

export const firstOf = (query: Query, name: string): string => [query[name]].flat()[0] ?? "";

export interface IncidentFilter {
  search: string;
  status: IncidentStatus | null;
  pipeline: string | null;
}

export function incidentsPath(filter: Partial<IncidentFilter> = {}, before: string | null = null): string {
  const { search = null, status = null, pipeline = null } = filter;
  return withQuery("/incidents", { search, status, pipeline, before });
}

/** Under a share link there is one incident at most, and it is the link's own page. */
export function subjectPath({ kind, id }: Subject, reader?: Reader): string {
  if (kind === "run") return runPath(id);
  return reader?.kind === "link" ? "/" : incidentPath(id);
}
