import { respond, type IdRoute } from "@/app/_http/respond";
import { deleteRun } from "@/lib/runs/verbs/start";
import { getRun } from "@/lib/service/find";

/** 200 always carries a finished run, so that a script cannot take a stopped one for a result. */
export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => {
    const state = await getRun(ctx, (await params).id);
    if (state.status === "finished") return Response.json(state.run);
    if (state.status === "running") return Response.json(state, { status: 202, headers: { "Retry-After": "1" } });
    return Response.json(state, { status: 410 });
  });
}

export function DELETE(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => {
    await deleteRun(ctx, (await params).id);
    return new Response(null, { status: 204 });
  });
}
