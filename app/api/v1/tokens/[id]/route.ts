import { respond, type IdRoute } from "@/app/_http/respond";
import { revokeToken } from "@/lib/access/verbs/grants";

export function DELETE(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json(await revokeToken(ctx, (await params).id)));
}
