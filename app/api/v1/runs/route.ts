import { readBody } from "@/app/_http/body";
import { route, runAccepted } from "@/app/_http/respond";
import { listRuns } from "@/lib/runs/verbs/list-runs";
import { startRun } from "@/lib/runs/verbs/start";

export const GET = route(async ({ ctx, request }) => {
  const { pipeline, by, before, limit } = Object.fromEntries(new URL(request.url).searchParams);
  const filter = { pipeline, by, before, limit: limit === undefined ? undefined : Number(limit) };
  return { runs: await listRuns(ctx, filter) };
});

export const POST = route(async ({ ctx, request }) => {
  const input = await readBody(ctx, request);
  const { id } = await startRun(ctx, input);
  return runAccepted(id);
});
