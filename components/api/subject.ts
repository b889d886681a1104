import type { Subject } from "@/lib/model/share";

export function subjectApiPath({ kind, id }: Subject): string {
  return `/api/v1/${kind}s/${encodeURIComponent(id)}`;
}

export function sending(method: "POST" | "PATCH", body: object): RequestInit {
  return { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
}
