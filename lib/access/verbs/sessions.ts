import { z } from "zod";
import type { Account, OidcSettings, SignInSettings } from "@/lib/config/sign-in-schema";
import type { Member } from "@/lib/model/actor";
import { accountKey, type Holder } from "@/lib/model/sign-in";
import { audit } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { hashOfSecret } from "@/lib/store/ids";
import { roleOfGroups } from "../oidc";
import { seal, unseal, type Sealed } from "../seal";

export function accountHolder({ name, passwordHash }: Account): Holder {
  return { kind: "account", id: accountKey(name), stamp: hashOfSecret(passwordHash) };
}

export function oidcHolder({ issuer, clientId }: OidcSettings, subject: string): Holder {
  return { kind: "oidc", id: subject, stamp: hashOfSecret(`${issuer} ${clientId}`) };
}

/** Who the holder is under today's config. Null for someone who could no longer sign in as they did. */
export async function memberOf({ config, store }: ServiceContext, holder: Holder): Promise<Member | null> {
  if (holder.kind === "operator") return { kind: "operator", name: holder.id, role: "investigator" };
  if (holder.kind === "account") {
    const account = config.signIn?.accounts.get(holder.id);
    if (!account || accountHolder(account).stamp !== holder.stamp) return null;
    return { kind: "account", name: account.name, role: account.role };
  }
  const oidc = config.signIn?.oidc;
  if (!oidc || oidcHolder(oidc, holder.id).stamp !== holder.stamp) return null;
  const user = await store.oidcUsers.find(holder);
  const role = user && roleOfGroups(oidc, user.groups);
  return role && { kind: "oidc", name: user.name, role };
}

export type { Sealed };

const cookieSchema = z.object({ secret: z.string() });

async function secretIn(ctx: ServiceContext, cookie: string | undefined): Promise<string | null> {
  if (!cookie) return null;
  return (await unseal(await ctx.store.sessions.cookieKey(), "session", cookieSchema, cookie))?.secret ?? null;
}

/** For someone who has just proved who they are. It ends the session that their browser had. */
export async function startSession(
  ctx: ServiceContext,
  { sessionLengthMs }: SignInSettings,
  { holder, member, replaces }: { holder: Holder; member: Member; replaces: string | undefined },
): Promise<Sealed> {
  const { sessions } = ctx.store;
  const replaced = await secretIn(ctx, replaces);
  if (replaced) await sessions.end(replaced);
  const secret = await sessions.create(holder, sessionLengthMs);
  await audit({ ...ctx, actor: member }, "sign-in", null, `As ${member.role}.`);
  return seal(await sessions.cookieKey(), "session", { secret }, sessionLengthMs);
}

/** The context of a session's holder. Null where the cookie opens nothing. */
export async function openSession(ctx: ServiceContext, cookie: string | undefined): Promise<ServiceContext | null> {
  const { signIn } = ctx.config;
  if (!signIn) return null;
  const secret = await secretIn(ctx, cookie);
  const holder = secret === null ? null : await ctx.store.sessions.holder(secret, signIn.sessionLengthMs);
  const actor = holder && (await memberOf(ctx, holder));
  return actor && { ...ctx, actor, holder };
}

/** A copy of the cookie is worth nothing afterwards. Harmless when repeated. */
export async function signOut(ctx: ServiceContext, cookie: string | undefined): Promise<void> {
  const session = await openSession(ctx, cookie);
  const secret = await secretIn(ctx, cookie);
  if (secret) await ctx.store.sessions.end(secret);
  if (session) await audit(session, "sign-out", null);
}

export interface SignInOptions {
  password: boolean;
  /** The label of the OpenID Connect provider, if there is one. */
  provider: string | null;
  next: string;
}

/** All that the sign-in page may tell a stranger. */
export function getSignInOptions({ config: { signIn } }: ServiceContext, next: unknown): SignInOptions {
  return { password: Boolean(signIn?.accounts.size), provider: signIn?.oidc?.label ?? null, next: localPath(next) };
}

const BASE = "http://rowtrace.invalid";
const MOST_CHARACTERS = 2000;

/** Where to go after sign-in: the given path if it is on this site, and else the front page. */
export function localPath(typed: unknown): string {
  if (typeof typed !== "string" || !typed.startsWith("/")) return "/";
  // The parser does as a browser would: it drops tabs, reads \ as / and resolves dots.
  const url = URL.parse(typed, BASE);
  if (url?.origin !== BASE || /^\/(\/|(auth|sign-in|sign-out)(\/|$))/.test(url.pathname)) return "/";
  const path = url.pathname + url.search + url.hash;
  return path.length <= MOST_CHARACTERS ? path : "/";
}
