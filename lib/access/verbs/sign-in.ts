import { createHmac } from "node:crypto";
import { z } from "zod";
import type { Account, OidcSettings, SignInSettings } from "@/lib/config/sign-in-schema";
import { decodeText, UNDECODABLE } from "@/lib/input/text";
import { ANONYMOUS } from "@/lib/model/actor";
import { accountKey, OIDC_PROBLEMS, type OidcProblem } from "@/lib/model/sign-in";
import { audit } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { fields, parseInput } from "@/lib/service/parse-input";
import { newId } from "@/lib/store/ids";
import type { Attempt, AttemptLimit } from "@/lib/store/sign-in";
import { authorizationUrl, challengeSchema, OidcError, redeem } from "../oidc";
import { hashPassword, verifyPassword } from "../password";
import { seal, unseal, type Sealed } from "../seal";
import { WorkQueue } from "../work-queue";
import { accountHolder, localPath, memberOf, oidcHolder, startSession } from "./sessions";

const LEAST_CHARACTERS = 8;
const MOST_PASSWORD_CHARACTERS = 1000;

/** The value for an account's `passwordHash`. It refuses what could not be typed at sign-in. */
export async function hashNewPassword(given: string | Uint8Array): Promise<string> {
  const password = typeof given === "string" ? given : decodeText(given)?.replace(/[\r\n]+$/, "");
  if (password === undefined || password.includes(UNDECODABLE)) {
    throw new ServiceError("invalid", "The password is not UTF-8 text. Run this in a terminal, and type it.");
  }
  if (/\p{Cc}/u.test(password)) {
    throw new ServiceError("invalid", "A password is one line, with no tabs or other control characters.");
  }
  if (password.length < LEAST_CHARACTERS || password.length > MOST_PASSWORD_CHARACTERS) {
    throw new ServiceError(
      "invalid",
      `A password takes ${LEAST_CHARACTERS} to ${MOST_PASSWORD_CHARACTERS} characters.`,
    );
  }
  return hashPassword(password);
}

const WINDOW_MINUTES = 5;
const LIMIT: AttemptLimit = { perSource: 5, perName: 20, windowMs: WINDOW_MINUTES * 60_000 };
const BROWSER_MEMORY_MS = 365 * 86_400_000;

// Node has four threads for hashing, files and DNS. Two stay free for the runs.
const hashing = new WorkQueue({ running: 2, waiting: 18, perSender: 5 });

const signInInputSchema = fields("A sign-in", {
  name: z.string("Give your account's name.").trim().min(1, "Give your account's name.").max(200, "That is too long."),
  password: z
    .string("Give your password.")
    .min(1, "Give your password.")
    .max(MOST_PASSWORD_CHARACTERS, "That is too long."),
  next: z.string("Give next as a path.").optional(),
});

const browserSchema = z.object({ id: z.string(), stamp: z.string() });

export interface Visitor {
  address: string;
  /** The cookies that came with the request. */
  session?: string;
  browser?: string;
}

export async function signInWithPassword(
  ctx: ServiceContext,
  raw: unknown,
  visitor: Visitor,
): Promise<{ session: Sealed; browser: Sealed; next: string }> {
  const { signIn } = ctx.config;
  if (!signIn?.accounts.size) throw new ServiceError("not-found", "This server has no local accounts.");
  const { name, password, next } = parseInput(signInInputSchema, raw);
  const account = signIn.accounts.get(accountKey(name));
  const key = await ctx.store.sessions.cookieKey();

  // A browser that has signed in to this account before is counted apart, so nobody else can use up its attempts.
  const browser = await unseal(key, "browser", browserSchema, visitor.browser);
  const known = account && browser?.stamp === accountHolder(account).stamp ? browser : null;
  const attempt: Attempt = known
    ? { nameKey: known.id, sourceKey: "" }
    : { nameKey: shortDigest(key, accountKey(name)), sourceKey: shortDigest(key, visitor.address) };
  if (!(await ctx.store.attempts.admit(attempt, LIMIT))) {
    throw new ServiceError("busy", `Too many attempts with that name. Try again in ${WINDOW_MINUTES} minutes.`);
  }

  const verdict = hashing.offer(
    known?.id ?? attempt.sourceKey,
    () => verifyPassword(password, account?.passwordHash),
    known !== null,
  );
  if (!verdict) {
    await ctx.store.attempts.takeBack(attempt);
    throw new ServiceError("busy", "Too many people are signing in at once. Try again in a moment.");
  }
  if (!(await verdict) || !account) {
    await auditRefusal(ctx, account);
    throw new ServiceError("unauthenticated", "The name or the password is wrong.");
  }

  await ctx.store.attempts.forget(attempt);
  const holder = accountHolder(account);
  const member = { kind: "account", name: account.name, role: account.role } as const;
  return {
    session: await startSession(ctx, signIn, { holder, member, replaces: visitor.session }),
    browser: await seal(key, "browser", { id: known?.id ?? newId(), stamp: holder.stamp }, BROWSER_MEMORY_MS),
    next: localPath(next),
  };
}

/** A name may be a password typed in the wrong field. 24 bits tell names apart, and are too few to find one from. */
function shortDigest(key: string, text: string): string {
  return createHmac("sha256", key).update(text).digest("hex").slice(0, 6);
}

async function auditRefusal(ctx: ServiceContext, account: Account | undefined): Promise<void> {
  // There is no end of unknown names, so together they get one name's share of the log.
  if (!account && !(await ctx.store.attempts.admit({ nameKey: "unknown", sourceKey: newId() }, LIMIT))) return;
  const detail = account ? `Wrong password for ${account.name}.` : "No account has the name that was given.";
  await audit({ ...ctx, actor: ANONYMOUS }, "sign-in.refused", null, detail);
}

const FLOW_LIFE_MS = 15 * 60_000;

const oidcInputSchema = fields("A sign-in", { next: z.string("Give next as a path.").optional() });

const flowSchema = challengeSchema.extend({ next: z.string() });

type Failure = { problem: OidcProblem };

/** Where to send the browser, and the cookie that ties the provider's answer to that browser. */
export async function beginOidcSignIn(
  ctx: ServiceContext,
  raw: unknown,
  redirectUri: string,
): Promise<{ url: string; flow: Sealed }> {
  const { signIn, oidc } = settingsOf(ctx);
  const next = localPath(parseInput(oidcInputSchema, raw).next);
  const begun = await authorizationUrl(oidc, redirectUri).catch(logged);
  if ("problem" in begun) {
    const otherWay = signIn.accounts.size > 0 ? " Local accounts still work." : "";
    throw new ServiceError("unavailable", OIDC_PROBLEMS[begun.problem] + otherWay);
  }
  const key = await ctx.store.sessions.cookieKey();
  return { url: begun.url, flow: await seal(key, "oidc", { ...begun.challenge, next }, FLOW_LIFE_MS) };
}

export async function finishOidcSignIn(
  ctx: ServiceContext,
  answer: URLSearchParams,
  cookies: { flow?: string; session?: string },
): Promise<{ next: string } & ({ session: Sealed } | Failure)> {
  const { signIn, oidc } = settingsOf(ctx);
  const flow = await unseal(await ctx.store.sessions.cookieKey(), "oidc", flowSchema, cookies.flow);
  if (flow?.state !== answer.get("state")) return { next: flow?.next ?? "/", problem: "stale" };
  const { next } = flow;
  const identity = await redeem(oidc, flow, answer).catch(logged);
  if ("problem" in identity) return { next, ...identity };

  // Kept for someone who is refused too, so that their older sessions and their tokens lose the role as well.
  const holder = oidcHolder(oidc, identity.subject);
  await ctx.store.oidcUsers.remember(holder, { name: identity.name, groups: identity.groups ?? [] });
  const member = await memberOf(ctx, holder);
  if (member) return { next, session: await startSession(ctx, signIn, { holder, member, replaces: cookies.session }) };

  const why = identity.groups
    ? `${identity.name} is in no group that signIn.oidc.roles names.`
    : `The provider sent no "${oidc.groupsClaim}" claim for ${identity.name}. Check scopes and groupsClaim.`;
  await audit({ ...ctx, actor: ANONYMOUS }, "sign-in.refused", null, why);
  if (!identity.groups) console.error(`Sign-in through the provider failed. ${why}`);
  return { next, problem: "no-role" };
}

function settingsOf({ config: { signIn } }: ServiceContext): { signIn: SignInSettings; oidc: OidcSettings } {
  if (signIn?.oidc) return { signIn, oidc: signIn.oidc };
  throw new ServiceError("not-found", "This server has no OpenID Connect provider.");
}

/** The cause may name an inner address, so the visitor gets only its kind. */
function logged(error: unknown): Failure {
  if (!(error instanceof OidcError)) throw error;
  console.error(`Sign-in through the provider failed. ${error.message}`);
  return { problem: error.problem };
}
