import type { Subject } from "@/lib/model/share";

export function subjectApiPath({ kind, id }: Subject): string {
  return `/api/v1/${kind}s/${encodeURIComponent(id)}`;
}
