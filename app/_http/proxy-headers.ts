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
