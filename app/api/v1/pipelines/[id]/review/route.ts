import { respond, type IdRoute } from "@/app/_http/respond";
import { reviewPipeline } from "@/lib/setup/verbs/doctor";

/** A POST although it stores nothing: it queries the sources, which a page on another site must not set off. */
export function POST(request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json(await reviewPipeline(ctx, (await params).id, request.signal)));
}
