import { respond, type IdRoute } from "@/app/_http/respond";
import { getPipeline } from "@/lib/watch/verbs/pipelines";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json(await getPipeline(ctx, (await params).id)));
}
