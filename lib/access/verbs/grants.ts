import { ROLES } from "@/lib/model/actor";
import type { NewShare, Share, Subject } from "@/lib/model/share";
import type { Holder, NewToken, Token } from "@/lib/model/sign-in";
import { audit, requireInvestigator } from "@/lib/service/access";
import { logOf, type ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findIncident, findRun, unlessPruned } from "@/lib/service/find";
import { expiryAfter, fields, oneOf, parseInput, typedLine } from "@/lib/service/parse-input";
import type { StoredToken } from "@/lib/store/grants";
import { formatWindow } from "@/lib/wording/time";
import { memberOf } from "./sessions";

export const newShareInputSchema = fields("A share link", {
  audience: oneOf("The audience", ["manager", "engineer"]),
  expiresIn: typedLine("the time to expiry", 100).nullish().describe("A duration such as 1d, or never. By default 7d."),
  label: typedLine("the label", 100).nullish(),
});

export async function createShare(ctx: ServiceContext, subject: Subject, raw: unknown): Promise<NewShare> {
  const { name } = requireInvestigator(ctx);
  const { audience, expiresIn, label } = parseInput(newShareInputSchema, raw);
  const expiresAt = expiryAfter(expiresIn || "7d");
  await (subject.kind === "run" ? findRun : findIncident)(ctx, subject.id);
  const wanted = { subject, audience, label: label || null, createdBy: name, expiresAt };
  const runIds = subject.kind === "run" ? [subject.id] : [];
  const { share, secret } = await unlessPruned(ctx, runIds, null, ctx.store.shares.create(wanted));
  await audit(ctx, "share.create", subject, `Link ${share.id} for ${audience}s, until ${expiresAt ?? "revoked"}.`);
  return { ...share, path: `/s/${secret}` };
}

/** Newest first, the expired and the revoked too. With no subject, every link of the installation. */
export async function listShares(ctx: ServiceContext, subject?: Subject): Promise<Share[]> {
  requireInvestigator(ctx);
  if (subject) await (subject.kind === "run" ? findRun : findIncident)(ctx, subject.id);
  return ctx.store.shares.list(subject);
}

async function nameOf(ctx: ServiceContext, { kind, id }: Subject): Promise<string> {
  if (kind === "incident") return (await findIncident(ctx, id)).title;
  const { pipeline, window, timezone } = await findRun(ctx, id);
  return `${pipeline}, ${formatWindow(window, timezone)} ${timezone}`;
}

/** Every link of the installation, newest first, with the name of what it shows. */
export async function listNamedShares(ctx: ServiceContext): Promise<(Share & { subjectName: string })[]> {
  const shares = await listShares(ctx);
  return Promise.all(shares.map(async (share) => ({ ...share, subjectName: await nameOf(ctx, share.subject) })));
}

/** It holds from the next request on. Harmless when repeated. */
export async function revokeShare(ctx: ServiceContext, id: string): Promise<Share> {
  requireInvestigator(ctx);
  const revoked = await ctx.store.shares.revoke(id);
  const share = await ctx.store.shares.byId(id);
  if (!share) throw new ServiceError("not-found", "There is no share link with that id.");
  if (revoked) await audit(ctx, "share.revoke", share.subject, `Link ${id} for ${share.audience}s.`);
  return share;
}

export type LinkContext = ServiceContext & { actor: { kind: "link"; share: Share } };

// A page asks again every few seconds for as long as it is open.
const RECORD_USE_EVERY_MS = 3_600_000;
const recordedMs = new Map<string, number>();

/** A store that is full must not keep people from an answer that it already holds. */
async function recordUse(ctx: LinkContext): Promise<void> {
  const { id, subject, audience } = ctx.actor.share;
  if (Date.now() - (recordedMs.get(id) ?? 0) < RECORD_USE_EVERY_MS) return;
  recordedMs.set(id, Date.now());
  await audit(ctx, "share.open", subject, `Link ${id} for ${audience}s.`).catch((err: unknown) => {
    recordedMs.delete(id);
    logOf(ctx).error({ event: "server.error", err }, "The use of a link could not be recorded.");
  });
}

/** The context of a link's holder, whoever else they are. A dead link and a wrong one get the same answer. */
export async function openLink(ctx: ServiceContext, secret: string): Promise<LinkContext> {
  const share = await ctx.store.shares.bySecret(secret);
  if (share?.status === "active") {
    const holder: LinkContext = { ...ctx, actor: { kind: "link", share } };
    await recordUse(holder);
    return holder;
  }
  throw new ServiceError("not-found", "This link has expired, was revoked, or is incomplete. Ask for a new one.");
}

/** A token is worth no more than its maker is today. */
async function currentToken(ctx: ServiceContext, { token, holder }: StoredToken): Promise<Token> {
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
