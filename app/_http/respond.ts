import type { ServiceContext } from "@/lib/service/context";
import { isServiceError, isStoreError } from "@/lib/service/errors";
import { identifySender } from "./context";
import { errorResponse } from "./error-response";

/**
 * Runs a route's body for whoever sent the request, and gives whatever it throws the API's one error shape. An answer
 * that is no `Response` is sent as JSON. `Params` are the bracketed folders of the route's path.
 */
export function route<Params extends object = object>(
  handle: (call: { ctx: ServiceContext; request: Request } & Params) => object | Promise<object>,
): (request: Request, context: { params: Promise<Params> }) => Promise<Response> {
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

/** The path is left relative, so it holds at the public address whatever Host a reverse proxy sends. */
export function seeOther(path: string): Response {
  return new Response(null, { status: 303, headers: { Location: path } });
}

function renderError(error: unknown): Response {
  if (isServiceError(error)) return errorResponse(error.code, error.message, error.field);
  // An unexpected message may name a path or an address, so it goes to the log only.
  console.error(error);
  if (isStoreError(error)) {
    return errorResponse("unavailable", "Rowtrace cannot use its database just now. The server's log says why.");
  }
  return errorResponse("internal", "Rowtrace could not answer. The server's log says why.");
}
