import { readBody } from "@/app/_http/body";
import { respond, runAccepted } from "@/app/_http/respond";
import { serverContext } from "@/lib/service/context";
import { listRuns } from "@/lib/service/list-runs";
import { startRun } from "@/lib/service/start-run";

export function GET(request: Request): Promise<Response> {
  return respond(async () => {
    const { pipeline, before, limit } = Object.fromEntries(new URL(request.url).searchParams);
    const filter = { pipeline, before, limit: limit === undefined ? undefined : Number(limit) };
    return Response.json({ runs: await listRuns(await serverContext(), filter) });
  });
}

export function POST(request: Request): Promise<Response> {
  return respond(async () => {
    const input = await readBody(request);
    const { id } = await startRun(await serverContext(), input);
    return runAccepted(id);
  });
}
