import { TOKEN_PREFIX } from "@/lib/model/sign-in";
import { bearerIn } from "./bearer";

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
