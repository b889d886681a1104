import { queryOf } from "@/app/_http/body";
import { respond } from "@/app/_http/respond";
import { listAudit } from "@/lib/service/access";

export function GET(request: Request): Promise<Response> {
  return respond(async (ctx) => Response.json({ entries: await listAudit(ctx, queryOf(request)) }));
}
