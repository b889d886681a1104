import type { Share } from "@/lib/model/share";
import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";

/** It holds from the next request on. Harmless when repeated. */
export async function revokeShare(ctx: ServiceContext, id: string): Promise<Share> {
  requireInvestigator(ctx);
  const revoked = await ctx.store.shares.revoke(id);
  const share = await ctx.store.shares.byId(id);
  if (!share) throw new ServiceError("not-found", "There is no share link with that id.");
  if (revoked) await audit(ctx, "share.revoke", share.subject, `Link ${id} for ${share.audience}s.`);
  return share;
}
