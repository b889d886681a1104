/** The part of the site that a page under `/s/SECRET` must not lead out of. Empty everywhere else. */
export function basePathOf(pathname: string): string {
  return /^\/s\/[^/]+/.exec(pathname)?.[0] ?? "";
}

/** Puts a path of this site under the base. Whatever is relative, or there already, stays as it is. */
export function within(base: string, href: string): string {
  if (base === "" || !href.startsWith("/") || basePathOf(href.replace(/[?#].*/s, "")) === base) return href;
  return base + href.replace(/^\/(?=$|[?#])/, "");
}
