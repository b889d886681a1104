import { route } from "@/app/_http/respond";
import { listShares } from "@/lib/access/verbs/grants";

export const GET = route(async ({ ctx }) => ({ shares: await listShares(ctx) }));
