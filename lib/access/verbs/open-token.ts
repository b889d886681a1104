import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { currentToken } from "./current-token";

const USE_PRECISION_MS = 60_000;

/** The context of a token's bearer. A dead token and a wrong one get the same answer. */
export async function openToken(ctx: ServiceContext, secret: string): Promise<ServiceContext> {
  const stored = await ctx.store.tokens.bySecret(secret);
  const token = stored && (await currentToken(ctx, stored));
  if (token?.status !== "active") {
    throw new ServiceError(
      "unauthenticated",
      "This API token is incomplete, has expired or was revoked, or its maker's account has changed. Make a new one.",
    );
  }
  if (token.lastUsedAt === null || Date.now() - Date.parse(token.lastUsedAt) >= USE_PRECISION_MS) {
    await ctx.store.tokens.markUsed(token.id);
  }
  // The maker is named, so that a label cannot pass for somebody else in notes and the audit log.
  return { ...ctx, actor: { kind: "token", name: `${token.label} (token of ${token.createdBy})`, role: token.role } };
}
