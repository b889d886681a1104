import { respond, runAccepted, type IdRoute } from "@/app/_http/respond";
import { rerun } from "@/lib/runs/verbs/start";

export function POST(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => {
    const { id } = await rerun(ctx, (await params).id);
    return runAccepted(id);
  });
}
