import type { ExportedFile } from "@/lib/exports/verbs/export-file";
import type { ServiceContext } from "@/lib/service/context";
import { isServiceError, isStoreError } from "@/lib/service/errors";
import { identifySender } from "./context";
import { errorResponse, RequestError } from "./error-response";

/**
 * Runs a route's body for whoever sent the request, and gives whatever it throws the API's one error shape. An answer
 * that is no `Response` is sent as JSON. `Param` names the bracketed folders of the route's path.
 */
export function route<Param extends string = never>(
  handle: (call: { ctx: ServiceContext; request: Request } & Record<Param, string>) => object | Promise<object>,
): (request: Request, context: { params: Promise<Record<Param, string>> }) => Promise<Response> {
  return async (request, { params }) => {
    const response = await identifySender()
      .then(async ({ ctx, refusal }) => {
        if (refusal) return renderError(refusal);
        const answer = await handle({ ...(await params), ctx, request });
        return answer instanceof Response ? answer : Response.json(answer);
      })
      .catch(renderError);
    response.headers.set("Cache-Control", "no-store");
    return response;
  };
}

export const created = (answer: object): Response => Response.json(answer, { status: 201 });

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

export function download({ name, mediaType, text }: ExportedFile): Response {
  const headers = {
    "Content-Type": `${mediaType}; charset=utf-8`,
    "Content-Disposition": `attachment; filename="${name}"`,
  };
  return new Response(text, { headers });
}
