import { respond, type IdRoute } from "@/app/_http/respond";
import { revokeShare } from "@/lib/access/verbs/grants";

export function DELETE(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json(await revokeShare(ctx, (await params).id)));
}
