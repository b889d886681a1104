import { cookies } from "next/headers";
import type { Sealed } from "@/lib/access/verbs/sessions";
import type { ServiceContext } from "@/lib/service/context";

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
