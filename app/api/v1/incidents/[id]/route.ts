import { queryOf, readJson } from "@/app/_http/body";
import { respond, type IdRoute } from "@/app/_http/respond";
import { changeIncident, deleteIncident } from "@/lib/incidents/verbs/change";
import { getIncident } from "@/lib/incidents/verbs/read";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json(await getIncident(ctx, (await params).id)));
}

export function PATCH(request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) =>
    Response.json(await changeIncident(ctx, (await params).id, await readJson(ctx, request))),
  );
}

export function DELETE(request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => {
    await deleteIncident(ctx, (await params).id, queryOf(request));
    return new Response(null, { status: 204 });
  });
}
