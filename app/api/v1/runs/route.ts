import { readBody } from "@/app/_http/body";
import { respond, runAccepted } from "@/app/_http/respond";
import { listRuns } from "@/lib/runs/verbs/list-runs";
import { startRun } from "@/lib/runs/verbs/start";

export function GET(request: Request): Promise<Response> {
  return respond(async (ctx) => {
    const { pipeline, by, before, limit } = Object.fromEntries(new URL(request.url).searchParams);
    const filter = { pipeline, by, before, limit: limit === undefined ? undefined : Number(limit) };
    return Response.json({ runs: await listRuns(ctx, filter) });
  });
}

export function POST(request: Request): Promise<Response> {
  return respond(async (ctx) => {
    const input = await readBody(ctx, request);
    const { id } = await startRun(ctx, input);
    return runAccepted(id);
  });
}
