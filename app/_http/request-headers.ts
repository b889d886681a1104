import { TOKEN_PREFIX } from "@/lib/model/sign-in";

const LOOPBACK_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?$/i;

export function isLoopbackHost(host: string | null): boolean {
  return host !== null && LOOPBACK_HOST.test(host);
}

export function isHostOf(publicUrl: string | null, host: string | null): boolean {
  if (publicUrl === null || host === null) return false;
  const url = new URL(publicUrl);
  const withPort = `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`;
  return [url.host, withPort].includes(host.toLowerCase());
}

/** Browsers say where a request comes from and pages cannot forge that. Scripts send neither header, and pass. */
export function isCrossSite(headers: Headers, publicUrl: string | null = null): boolean {
  const site = headers.get("sec-fetch-site");
  if (site !== null && site !== "same-origin" && site !== "none") return true;
  const origin = headers.get("origin");
  if (origin === null || origin === publicUrl) return false;
  // At the public host the scheme counts too: a page from its http twin could have been written by anyone on the way.
  const host = headers.get("host");
  return isHostOf(publicUrl, host) || URL.parse(origin)?.host !== host?.toLowerCase();
}

/** What proxy.ts tells the routes. It overwrites or removes each of these, so a client's own never get through. */
export const PROXY_HEADERS = {
  /** The SECRET of an address under /s/SECRET, percent-encoded as it came. */
  link: "x-rowtrace-link",
  /** The path and query, to come back to after sign-in. */
  path: "x-rowtrace-path",
  /** For inline scripts. */
  nonce: "x-nonce",
} as const;

/** Next matches rewrites in either case and routes after decoding, so every spelling of /s/ counts. */
export function linkSecretIn(pathname: string): string | null {
  return /^\/(?:s|%[57]3)\/([^/]+)/i.exec(pathname)?.[1] ?? null;
}

export const bearerIn = (headers: Pick<Headers, "get">): string | undefined =>
  /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];

/**
 * Kubelets and Prometheus come by whatever name or address reaches the replica. A page that points its own name here
 * gains nothing by either route: one tells no secret, and with a token the other goes by that token alone.
 */
export function isProbe({ method, url, headers }: Pick<Request, "method" | "url" | "headers">): boolean {
  if (method !== "GET" && method !== "HEAD") return false;
  const { pathname } = new URL(url);
  if (pathname === "/healthz") return true;
  return pathname === "/metrics" && bearerIn(headers)?.startsWith(TOKEN_PREFIX) === true;
}
