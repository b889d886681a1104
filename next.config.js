// The content security policy has a nonce, so proxy.ts sets it.
const SECURITY_HEADERS = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "X-Frame-Options": "DENY",
};

// The address of a share link is its secret.
const SHARE_LINK_HEADERS = {
  "Cache-Control": "no-store",
  "Referrer-Policy": "no-referrer",
  "X-Robots-Tag": "noindex, nofollow, noarchive",
};

const listed = (headers) => Object.entries(headers).map(([key, value]) => ({ key, value }));

/** @type {import("next").NextConfig} */
const config = {
  output: "standalone",
  outputFileTracingRoot: import.meta.dirname,
  outputFileTracingExcludes: { "*": ["node_modules/sharp/**", "node_modules/@img/**"] },
  images: { unoptimized: true },
  // `npm test` runs tsc on the same files, and an install from git should not wait for it.
  typescript: { ignoreBuildErrors: true },
  poweredByHeader: false,
  agentRules: false,
  // Puts the tags that a link unfurls by in the first <head>, for every client.
  htmlLimitedBots: /.*/,
  experimental: {
    // For forbidden() and app/forbidden.tsx.
    authInterrupts: true,
    // Next silently cuts a body at this size. Keeping it above MAX_BODY_BYTES (app/_http/body.ts) means that a cut
    // body is always refused as too large, and never read as a shorter list of ids.
    proxyClientMaxBodySize: "34mb",
  },
  rewrites: async () => [
    // Browsers ask for this path when they show JSON, which has no <head> to name an icon in.
    { source: "/favicon.ico", destination: "/icon.svg" },
    // proxy.ts has by then passed the secret on in a header.
    { source: "/s/:secret/api/v1/:path*", destination: "/api/v1/:path*" },
  ],
  headers: async () => [
    { source: "/:path*", headers: listed(SECURITY_HEADERS) },
    { source: "/s/:path*", headers: listed(SHARE_LINK_HEADERS) },
  ],
};

export default config;
