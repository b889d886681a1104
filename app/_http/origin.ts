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
