import type { Delivery } from "@/lib/model/alert";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { getPipeline } from "../verbs/get-pipeline";

const MOST = 50;

/** Those that wait, in their order, then the latest that were delivered. Errors name hosts, so viewers get none. */
export async function listDeliveries(ctx: ServiceContext, pipeline: string): Promise<Delivery[]> {
  requireInvestigator(ctx);
  await getPipeline(ctx, pipeline, 1);
  const deliveries = await ctx.store.deliveries.list(pipeline, MOST);
  return deliveries.map((delivery) => {
    if (delivery.deliveredAt !== null || ctx.config.webhooks?.has(delivery.webhook)) return delivery;
    const error = "The config no longer has a webhook of this name. Add it again to have this delivered.";
    return { ...delivery, nextAttemptAt: null, error };
  });
}
