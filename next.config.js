const SECURITY_HEADERS = {
  "Content-Security-Policy":
    "base-uri 'none'; object-src 'none'; frame-ancestors 'none'; form-action 'self'; connect-src 'self'; img-src 'self' data:",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "X-Frame-Options": "DENY",
};

/** @type {import("next").NextConfig} */
const config = {
  output: "standalone",
  outputFileTracingRoot: import.meta.dirname,
  outputFileTracingExcludes: { "*": ["node_modules/sharp/**", "node_modules/@img/**"] },
  images: { unoptimized: true },
  poweredByHeader: false,
  agentRules: false,
  experimental: {
    // Next silently cuts a body at this size. Keeping it above MAX_BODY_BYTES (app/_http/body.ts) means that a cut
    // body is always refused as too large, and never read as a shorter list of ids.
    proxyClientMaxBodySize: "34mb",
  },
  // Browsers ask for this path when they show JSON, which has no <head> to name an icon in.
  rewrites: async () => [{ source: "/favicon.ico", destination: "/icon.svg" }],
  headers: async () => [
    { source: "/:path*", headers: Object.entries(SECURITY_HEADERS).map(([key, value]) => ({ key, value })) },
  ],
};

export default config;
