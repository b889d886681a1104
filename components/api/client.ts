import type { QueryFunction } from "@tanstack/react-query";
import { signInPath } from "@/components/shell/paths";
import { basePathOf, within } from "@/components/ui/base-path";
import type { Subject } from "@/lib/model/share";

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

export function runJsonPath(id: string): string {
  return `/api/v1/runs/${encodeURIComponent(id)}`;
}

export function runFilePath(id: string, name: string): string {
  return `${runJsonPath(id)}/files/${name}`;
}

export function send<T>(method: "POST" | "PATCH" | "DELETE", path: string, body?: unknown): Promise<T> {
  if (body === undefined) return call(path, { method });
  return call(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

export async function call<T>(path: string, init: RequestInit = {}): Promise<T> {
  const response = await answerTo(path, init);
  return (response.status === 204 ? undefined : await response.json()) as T;
}

/** Throws unless it is a success. Under a share link the call goes through the link, which is then its only credential. */
export async function answerTo(path: string, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(within(basePathOf(window.location.pathname), path), init).catch(() => {
    throw new ApiError("The Rowtrace server does not answer. Check that it is still running.");
  });
  const { ok, status } = response;
  if (ok) return response;
  // The server's own words for this are meant for scripts.
  if (status === 401 && !window.location.pathname.startsWith(signInPath())) {
    throw new ApiError("Your session has ended.", null, status);
  }
  const { error } = (await response.json().catch(() => ({}))) as { error?: { message: string; field: string | null } };
  throw new ApiError(error?.message ?? `The server answered with status ${status}.`, error?.field, status);
}

/** The query for the JSON at a path, which is also its key. */
export function jsonAt<T>(path: string): { queryKey: [string]; queryFn: QueryFunction<T> } {
  return { queryKey: [path], queryFn: ({ signal }) => call<T>(path, { signal }) };
}

export function subjectApiPath({ kind, id }: Subject): string {
  return `/api/v1/${kind}s/${encodeURIComponent(id)}`;
}

export const incidentApiPath = (id: string): string => subjectApiPath({ kind: "incident", id });
