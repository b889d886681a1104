import { z } from "zod";
import { ANONYMOUS } from "@/lib/model/actor";
import { OIDC_PROBLEMS, type OidcProblem, type OidcSettings, type SignInSettings } from "@/lib/model/sign-in";
import { audit } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { fields, parseInput } from "@/lib/service/parse-input";
import { authorizationUrl, challengeSchema, OidcError, redeem } from "../oidc";
import { seal, unseal, type Sealed } from "../seal";
import { localPath, memberOf, oidcHolder, startSession } from "./sessions";

const FLOW_LIFE_MS = 15 * 60_000;

export const oidcInputSchema = fields("A sign-in", { next: z.string("Give next as a path.").optional() });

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
