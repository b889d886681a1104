import { route } from "@/app/_http/respond";
import { deleteRun } from "@/lib/runs/verbs/start";
import { getRun } from "@/lib/service/find";

/** 200 always carries a finished run, so that a script cannot take a stopped one for a result. */
export const GET = route<"id">(async ({ ctx, id }) => {
  const state = await getRun(ctx, id);
  if (state.status === "finished") return state.run;
  if (state.status === "running") return Response.json(state, { status: 202, headers: { "Retry-After": "1" } });
  return Response.json(state, { status: 410 });
});

export const DELETE = route<"id">(async ({ ctx, id }) => {
  await deleteRun(ctx, id);
  return new Response(null, { status: 204 });
});
