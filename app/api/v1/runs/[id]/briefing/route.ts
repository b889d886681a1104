import { respond, type IdRoute } from "@/app/_http/respond";
import { getRunBriefing } from "@/lib/incidents/verbs/read";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json(await getRunBriefing(ctx, (await params).id)));
}
