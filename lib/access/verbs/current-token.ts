import type { Token } from "@/lib/model/token";
import type { ServiceContext } from "@/lib/service/context";
import type { StoredToken } from "@/lib/store/tokens";
import { memberOf } from "./holders";

/** A token is worth no more than its maker is today. */
export async function currentToken(ctx: ServiceContext, { token, holder }: StoredToken): Promise<Token> {
  if (token.status !== "active") return token;
  const maker = await memberOf(ctx, holder);
  if (!maker) return { ...token, status: "orphaned" };
  return maker.role === "viewer" ? { ...token, role: "viewer" } : token;
}
