import { respond, type IdRoute } from "@/app/_http/respond";
import { listDeliveries } from "@/lib/watch/verbs/deliver";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json({ deliveries: await listDeliveries(ctx, (await params).id) }));
}
