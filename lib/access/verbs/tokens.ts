import { ROLES } from "@/lib/model/actor";
import type { Holder, NewToken, Token } from "@/lib/model/sign-in";
import { audit, requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { expiryAfter, fields, oneOf, parseInput, typedLine } from "@/lib/service/parse-input";
import type { StoredToken } from "@/lib/store/grants";
import { memberOf } from "./sessions";

/** A token is worth no more than its maker is today. */
export async function currentToken(ctx: ServiceContext, { token, holder }: StoredToken): Promise<Token> {
  if (token.status !== "active") return token;
  const maker = await memberOf(ctx, holder);
  if (!maker) return { ...token, status: "orphaned" };
  return maker.role === "viewer" ? { ...token, role: "viewer" } : token;
}

export const newTokenInputSchema = fields("An API token", {
  label: typedLine("the label", 60).min(1, "Give a label that says what will use the token."),
  role: oneOf("The role", ROLES),
  expiresIn: typedLine("the time to expiry", 100).nullish().describe("A duration such as 90d. With none it lasts."),
});

export async function createToken(ctx: ServiceContext, raw: unknown): Promise<NewToken> {
  const { kind, name } = requireInvestigator(ctx);
  const holder: Holder | undefined = kind === "operator" ? { kind, id: name, stamp: "" } : ctx.holder;
  // Otherwise a stolen token could outlive its own revocation.
  if (kind === "token" || !holder) {
    throw new ServiceError("forbidden", "A token cannot make tokens. Sign in, or run `rowtrace token create`.");
  }
  const { label, role, expiresIn } = parseInput(newTokenInputSchema, raw);
  const expiresAt = expiryAfter(expiresIn || "never");
  const { token, secret } = await ctx.store.tokens.create(holder, { label, role, createdBy: name, expiresAt });
  const detail = `"${label}", as ${role}, until ${expiresAt?.slice(0, 10) ?? "revoked"}.`;
  await audit(ctx, "token.create", { kind: "token", id: token.id }, detail);
  return { ...token, secret };
}

/** Everyone's, newest first, the dead ones too. */
export async function listTokens(ctx: ServiceContext): Promise<Token[]> {
  requireInvestigator(ctx);
  return Promise.all((await ctx.store.tokens.list()).map((stored) => currentToken(ctx, stored)));
}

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
