import { queryOf } from "@/app/_http/body";
import { route } from "@/app/_http/respond";
import { listAudit } from "@/lib/service/access";

export const GET = route(async ({ ctx, request }) => ({ entries: await listAudit(ctx, queryOf(request)) }));
