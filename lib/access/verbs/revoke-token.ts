import type { Token } from "@/lib/model/token";
import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";

/** It holds from the next request on. Harmless when repeated. */
export async function revokeToken(ctx: ServiceContext, id: string): Promise<Token> {
  requireInvestigator(ctx);
  const revoked = await ctx.store.tokens.revoke(id);
  const stored = await ctx.store.tokens.byId(id);
  if (!stored)
    throw new ServiceError("not-found", "There is no API token with that id. The list of tokens has the ids.");
  if (revoked) await audit(ctx, "token.revoke", { kind: "token", id }, `"${stored.token.label}".`);
  return stored.token;
}
