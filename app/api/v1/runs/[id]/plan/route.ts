import { respond, type IdRoute } from "@/app/_http/respond";
import { getRunWith } from "@/lib/service/find";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => {
    const run = await getRunWith(ctx, (await params).id, "plan");
    return Response.json(run.plan);
  });
}
