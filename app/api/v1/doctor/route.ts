import { respond } from "@/app/_http/respond";
import { checkServer } from "@/lib/setup/verbs/doctor";

/** A POST although it stores nothing: it queries the sources, which a page on another site must not set off. */
export function POST(request: Request): Promise<Response> {
  const pipeline = new URL(request.url).searchParams.get("pipeline");
  return respond(async (ctx) => Response.json(await checkServer(ctx, pipeline, request.signal)));
}
