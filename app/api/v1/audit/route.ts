import { queryOf } from "@/app/_http/body";
import { route } from "@/app/_http/respond";
import { listAudit } from "@/lib/access/verbs/list-audit";

export const GET = route(async ({ ctx, request }) => ({ entries: await listAudit(ctx, queryOf(request)) }));
