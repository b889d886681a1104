import * as client from "openid-client";
import { z } from "zod";
import type { OidcSettings } from "@/lib/config/sign-in-schema";
import { ROLES, type Role } from "@/lib/model/actor";
import type { OidcProblem } from "@/lib/model/sign-in";

const TIMEOUT_SECONDS = 10;

/** What the browser keeps, sealed, while it is at the provider. */
export const challengeSchema = z.object({
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
  redirectUri: z.string(),
});
type Challenge = z.infer<typeof challengeSchema>;

export interface Identity {
  subject: string;
  name: string;
  /** Null where the provider sent no such claim. */
  groups: string[] | null;
}

/** The message is for the server's output, and holds no token or secret. */
export class OidcError extends Error {
  constructor(
    readonly problem: OidcProblem,
    message: string,
  ) {
    super(message);
  }
}

type Claims = Partial<Record<string, unknown>>;

export async function authorizationUrl(
  settings: OidcSettings,
  redirectUri: string,
): Promise<{ url: string; challenge: Challenge }> {
  const provider = await discover(settings);
  const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
  const parameters = {
    redirect_uri: redirectUri,
    scope: settings.scopes.join(" "),
    code_challenge: await client.calculatePKCECodeChallenge(verifier),
    code_challenge_method: "S256",
    state,
    nonce,
  };
  try {
    const url = client.buildAuthorizationUrl(provider, parameters).href;
    return { url, challenge: { state, nonce, verifier, redirectUri } };
  } catch (error) {
    return explain(error);
  }
}

export async function redeem(settings: OidcSettings, challenge: Challenge, answer: URLSearchParams): Promise<Identity> {
  const provider = await discover(settings);
  const tokens = await client
    .authorizationCodeGrant(provider, new URL(`${challenge.redirectUri}?${answer.toString()}`), {
      pkceCodeVerifier: challenge.verifier,
      expectedState: challenge.state,
      expectedNonce: challenge.nonce,
    })
    .catch(explain);
  const idToken = tokens.claims();
  if (!idToken) throw new OidcError("misconfigured", "The provider sent no ID token.");
  const complete = groupsIn(idToken, settings.groupsClaim) !== null && nameIn(idToken) !== undefined;
  const userInfo =
    complete || !provider.serverMetadata().userinfo_endpoint
      ? {}
      : await client.fetchUserInfo(provider, tokens.access_token, idToken.sub).catch(explain);
  const claims = { ...userInfo, ...idToken };
  return { subject: idToken.sub, name: nameIn(claims) ?? idToken.sub, groups: groupsIn(claims, settings.groupsClaim) };
}

/** The claim of that name, which may be a URL with dots in it, or else a dotted path such as realm_access.roles. */
export function groupsIn(claims: Claims, claim: string): string[] | null {
  const step = (node: unknown, key: string): unknown => (node as Claims | null | undefined)?.[key];
  const value = claims[claim] ?? claim.split(".").reduce(step, claims);
  if (typeof value === "string") return [value];
  return Array.isArray(value)
    ? value.filter((group) => typeof group === "string" || typeof group === "number").map(String)
    : null;
}

/** The higher role, for someone who has both. */
export function roleOfGroups({ roles }: OidcSettings, groups: string[]): Role | null {
  return ROLES.find((role) => roles[role].some((group) => groups.includes(group))) ?? null;
}

function nameIn({ preferred_username: username, email, name }: Claims): string | undefined {
  return [username, email, name]
    .map((value) => (typeof value === "string" ? value.replace(/[\s\p{Cc}]+/gu, " ").trim() : ""))
    .find(Boolean)
    ?.slice(0, 100);
}

/** Asked at each sign-in, so that nobody is sent to a provider that is down, and the server starts without it. */
function discover({ issuer, clientId, clientSecret }: OidcSettings): Promise<client.Configuration> {
  const url = new URL(issuer);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Marked only to stand out. The config allows http on loopback alone.
  const execute = url.protocol === "http:" ? [client.allowInsecureRequests] : [];
  const authentication = clientSecret === null ? client.None() : withSecret(clientSecret);
  return client.discovery(url, clientId, {}, authentication, { execute, timeout: TIMEOUT_SECONDS }).catch(explain);
}

/** HTTP Basic is the standard's default. The body is used for a provider that lists only that. */
function withSecret(secret: string): client.ClientAuth {
  return (server, ...rest) => {
    const basic = server.token_endpoint_auth_methods_supported?.includes("client_secret_basic") ?? true;
    (basic ? client.ClientSecretBasic : client.ClientSecretPost)(secret)(server, ...rest);
  };
}

function explain(error: unknown): never {
  if (!(error instanceof Error)) throw error;
  if (error instanceof client.AuthorizationResponseError || error instanceof client.ResponseBodyError) {
    const problem = { access_denied: "denied", invalid_grant: "stale" } as Partial<Record<string, OidcProblem>>;
    const said = JSON.stringify([error.error, error.error_description].filter(Boolean).join(": ").slice(0, 300));
    throw new OidcError(problem[error.error] ?? "misconfigured", `The provider answered ${said}.`);
  }
  if (error instanceof client.WWWAuthenticateChallengeError) {
    throw new OidcError("misconfigured", "The provider refused the client. Check clientId and clientSecret.");
  }
  const { cause } = error;
  const silent = error.message === "fetch failed" || ("code" in error && error.code === "OAUTH_TIMEOUT");
  const down = silent || (cause instanceof Response && cause.status >= 500);
  const detail = cause instanceof Response ? `status ${cause.status}` : cause instanceof Error ? cause.message : "";
  throw new OidcError(down ? "unreachable" : "misconfigured", detail ? `${error.message}: ${detail}` : error.message);
}
