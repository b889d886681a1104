import { z } from "zod";
import type { Member } from "@/lib/model/actor";
import type { Holder, SignInSettings } from "@/lib/model/sign-in";
import { audit } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { localPath } from "../local-path";
import { seal, unseal, type Sealed } from "../seal";
import { memberOf } from "./holders";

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
