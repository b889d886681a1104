import { type IdRoute, respond } from "@/app/_http/respond";
import { getPipeline } from "@/lib/service/get-pipeline";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json(await getPipeline(ctx, (await params).id)));
}
