import type { Token } from "@/lib/model/token";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { currentToken } from "./current-token";

/** Everyone's, newest first, the dead ones too. */
export async function listTokens(ctx: ServiceContext): Promise<Token[]> {
  requireInvestigator(ctx);
  return Promise.all((await ctx.store.tokens.list()).map((stored) => currentToken(ctx, stored)));
}
