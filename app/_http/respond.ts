import type { ExportedFile } from "@/lib/exports/verbs/export-file";
import type { ServiceContext } from "@/lib/service/context";
import { isServiceError, isStoreError } from "@/lib/service/errors";
import { identifySender } from "./context";
import { errorResponse, RequestError } from "./error-response";

export interface IdRoute {
  params: Promise<{ id: string }>;
}

/** Runs a route's body for whoever sent the request, and gives whatever it throws the API's one error shape. */
export async function respond(handle: (ctx: ServiceContext) => Promise<Response>): Promise<Response> {
  const response = await identifySender()
    .then(({ ctx, refusal }) => (refusal ? renderError(refusal) : handle(ctx)))
    .catch(renderError);
  response.headers.set("Cache-Control", "no-store");
  return response;
}

export function runAccepted(id: string): Response {
  return Response.json({ id }, { status: 202, headers: { Location: `/api/v1/runs/${encodeURIComponent(id)}` } });
}

/** The path is left relative, so it holds at the public address whatever Host a reverse proxy sends. */
export function seeOther(path: string): Response {
  return new Response(null, { status: 303, headers: { Location: path } });
}

function renderError(error: unknown): Response {
  if (error instanceof RequestError) return errorResponse(error.code, error.message);
  if (isServiceError(error)) return errorResponse(error.code, error.message, error.field);
  // An unexpected message may name a path or an address, so it goes to the log only.
  console.error(error);
  if (isStoreError(error)) {
    return errorResponse("unavailable", "Rowtrace cannot use its database just now. The server's log says why.");
  }
  return errorResponse("internal", "Rowtrace could not answer. The server's log says why.");
}

export interface FileRoute {
  params: Promise<{ id: string; name: string }>;
}

export function download({ name, mediaType, text }: ExportedFile): Response {
  const headers = {
    "Content-Type": `${mediaType}; charset=utf-8`,
    "Content-Disposition": `attachment; filename="${name}"`,
  };
  return new Response(text, { headers });
}
