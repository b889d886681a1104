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
