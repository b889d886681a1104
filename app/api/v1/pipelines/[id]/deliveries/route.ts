import { route } from "@/app/_http/respond";
import { listDeliveries } from "@/lib/watch/verbs/deliver";

export const GET = route<"id">(async ({ ctx, id }) => ({ deliveries: await listDeliveries(ctx, id) }));
