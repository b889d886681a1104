import { respond, runAccepted, type IdRoute } from "@/app/_http/respond";
import { cancelRun } from "@/lib/runs/verbs/start";

export function POST(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => {
    const { id } = await params;
    await cancelRun(ctx, id);
    return runAccepted(id);
  });
}
