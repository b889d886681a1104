import { incidentPath, runPath, withQuery } from "@/components/shell/paths";
import type { Reader } from "@/components/shell/reader";
import type { IncidentStatus } from "@/lib/model/briefing";
import type { Subject } from "@/lib/model/share";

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
