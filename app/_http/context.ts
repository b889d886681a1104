import { cookies, headers } from "next/headers";
import { cache } from "react";
import type { Reader } from "@/components/shell/reader";
import { openLink, openToken } from "@/lib/access/verbs/grants";
import { openSession, type Sealed } from "@/lib/access/verbs/sessions";
import { ANONYMOUS, isMember, mayChange } from "@/lib/model/actor";
import { TOKEN_PREFIX } from "@/lib/model/sign-in";
import { actorOf } from "@/lib/service/access";
import { serverContext, type ServiceContext } from "@/lib/service/context";
import { isServiceError, type ServiceError } from "@/lib/service/errors";
import { bearerIn, PROXY_HEADERS } from "./request-headers";

type Cookie = "session" | "browser" | "oidc";

const isSecure = ({ config }: ServiceContext): boolean => config.server?.publicUrl?.startsWith("https:") ?? false;

/** Browsers let no other host of the domain set a cookie that has the __Host- prefix. */
const nameOf = (ctx: ServiceContext, cookie: Cookie): string => `${isSecure(ctx) ? "__Host-" : ""}rowtrace-${cookie}`;

export async function readCookie(ctx: ServiceContext, cookie: Cookie): Promise<string | undefined> {
  return (await cookies()).get(nameOf(ctx, cookie))?.value;
}

/** Null removes it. */
export async function writeCookie(ctx: ServiceContext, cookie: Cookie, sealed: Sealed | null): Promise<void> {
  (await cookies()).set(nameOf(ctx, cookie), sealed?.value ?? "", {
    httpOnly: true,
    sameSite: "lax",
    secure: isSecure(ctx),
    path: "/",
    maxAge: sealed?.maxAgeSeconds ?? 0,
  });
}

interface Sender {
  ctx: ServiceContext;
  /** Why the link or token that was sent opens nothing. The actor is then anonymous, whatever else was sent. */
  refusal: ServiceError | null;
}

export const identifySender: () => Promise<Sender> = cache(async () => {
  const sent = await headers();
  const shared = await serverContext();
  try {
    return { ctx: await contextFor(shared, sent), refusal: null };
  } catch (error) {
    if (!isServiceError(error)) throw error;
    return { ctx: { ...shared, actor: ANONYMOUS }, refusal: error };
  }
});

/** The server's context, with whoever sent this request as its actor. */
export async function requestContext(): Promise<ServiceContext> {
  return (await identifySender()).ctx;
}

async function contextFor(shared: ServiceContext, sent: Pick<Headers, "get">): Promise<ServiceContext> {
  const link = sent.get(PROXY_HEADERS.link);
  if (link !== null) return openLink(shared, link);
  // Any other Authorization is a reverse proxy's own business.
  const bearer = bearerIn(sent);
  if (bearer?.startsWith("rts")) return openLink(shared, bearer);
  if (bearer?.startsWith(TOKEN_PREFIX)) return openToken(shared, bearer);
  return (await openSession(shared, await readCookie(shared, "session"))) ?? shared;
}

/** Such as https://rowtrace.example.com. Without a `publicUrl` it is the request's own, which proxy.ts holds to loopback. */
export async function publicOrigin(): Promise<string> {
  const { config } = await serverContext();
  return config.server?.publicUrl ?? `http://${(await headers()).get("host") ?? "localhost"}`;
}

export async function requestReader(): Promise<Reader> {
  const actor = actorOf(await requestContext());
  if (!isMember(actor)) return { kind: actor.kind, member: null, mayChange: false };
  const { kind, name, role } = actor;
  return { kind: "member", member: { kind, name, role }, mayChange: mayChange(actor) };
}
