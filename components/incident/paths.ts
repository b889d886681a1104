import { runPath, withQuery } from "@/components/shell/paths";
import type { IncidentStatus } from "@/lib/model/incident-status";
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

export function incidentPath(id: string): string {
  return `/incidents/${encodeURIComponent(id)}`;
}

export function subjectPath({ kind, id }: Subject): string {
  return kind === "run" ? runPath(id) : incidentPath(id);
}

export function managerViewPath(subject: Subject): string {
  return withQuery(subjectPath(subject), { view: "manager" });
}
