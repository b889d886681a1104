import { respond } from "@/app/_http/respond";
import { listShares } from "@/lib/access/verbs/grants";

export function GET(): Promise<Response> {
  return respond(async (ctx) => Response.json({ shares: await listShares(ctx) }));
}
