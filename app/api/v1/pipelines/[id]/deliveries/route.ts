import { type IdRoute, respond } from "@/app/_http/respond";
import { listDeliveries } from "@/lib/service/alerts/list-deliveries";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json({ deliveries: await listDeliveries(ctx, (await params).id) }));
}
