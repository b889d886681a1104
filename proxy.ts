import { NextResponse, type NextRequest } from "next/server";
import { errorResponse } from "@/app/_http/error-response";
import {
  isCrossSite,
  isHostOf,
  isLoopbackHost,
  isProbe,
  linkSecretIn,
  PROXY_HEADERS,
} from "@/app/_http/request-headers";

function contentSecurityPolicy(nonce: string): string {
  // Only React's development build uses eval, for its stack traces.
  const development = process.env.NODE_ENV === "development" ? " 'unsafe-eval'" : "";
  return [
    "default-src 'self'",
    `script-src 'nonce-${nonce}' 'strict-dynamic'${development}`,
    // Bars and charts are sized by style attributes, which take no nonce.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "base-uri 'none'",
    "object-src 'none'",
    "frame-ancestors 'none'",
    "form-action 'self'",
  ].join("; ");
}

/**
 * Any web page can make a browser send requests here, either directly or by pointing its own name at this address.
 * Both are refused. Who may see what is not decided here, but in the service.
 */
export function proxy(request: NextRequest): Response {
  // `rowtrace serve` sets this to server.publicUrl, and only where there is sign-in.
  const publicUrl = process.env.ROWTRACE_SERVED_URL || null;
  const host = request.headers.get("host");
  if (!isLoopbackHost(host) && !isHostOf(publicUrl, host) && !isProbe(request)) {
    return errorResponse(
      "forbidden",
      "Rowtrace answers only at a loopback address, such as localhost or 127.0.0.1, and with sign-in set up, at " +
        "the config's server.publicUrl.",
    );
  }
  if (!["GET", "HEAD"].includes(request.method) && isCrossSite(request.headers, publicUrl)) {
    return errorResponse("forbidden", "A request from another site may not change anything.");
  }

  // A proxy that serves Rowtrace under a path says so here. Pages would load with no styles, and every link be dead.
  if (/[^/]/.test(request.headers.get("x-forwarded-prefix") ?? "")) {
    return errorResponse("invalid", "Rowtrace cannot be served under a path. Give it a host name of its own.");
  }

  const { pathname, search } = request.nextUrl;
  // Next would answer this with a bare 500, and with none of the headers of next.config.js.
  if (!isDecodable(pathname))
    return errorResponse("invalid", "This address has a broken % code. Check that it is complete.");
  const headers = new Headers(request.headers);
  const link = linkSecretIn(pathname);
  if (link === null) headers.delete(PROXY_HEADERS.link);
  else headers.set(PROXY_HEADERS.link, link);
  headers.set(PROXY_HEADERS.path, link === null ? pathname + search : "/");

  // Next finds the nonce for its own scripts in the request's copy of the policy.
  const nonce = Buffer.from(crypto.getRandomValues(new Uint8Array(18))).toString("base64");
  const policy = contentSecurityPolicy(nonce);
  headers.set(PROXY_HEADERS.nonce, nonce);
  headers.set("Content-Security-Policy", policy);
  return NextResponse.next({ request: { headers }, headers: { "Content-Security-Policy": policy } });
}

function isDecodable(pathname: string): boolean {
  try {
    decodeURIComponent(pathname);
    return true;
  } catch {
    return false;
  }
}
