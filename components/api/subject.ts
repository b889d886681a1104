import type { Subject } from "@/lib/model/share";
import { send } from "./client";

export function subjectApiPath({ kind, id }: Subject): string {
  return `/api/v1/${kind}s/${encodeURIComponent(id)}`;
}

export function deleteSubject(subject: Subject, withRuns: boolean): Promise<unknown> {
  return send("DELETE", `${subjectApiPath(subject)}${withRuns ? "?runs=delete" : ""}`);
}
