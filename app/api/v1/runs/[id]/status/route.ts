import { respond, type IdRoute } from "@/app/_http/respond";
import { getRunStatus } from "@/lib/runs/verbs/list-runs";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json(await getRunStatus(ctx, (await params).id)));
}
