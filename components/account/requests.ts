import { call } from "@/components/api/client";
import type { NewToken, Token } from "@/lib/model/token";

function post<T>(path: string, body: object): Promise<T> {
  return call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

/** Either way the answer says where the browser goes next. */
export function signIn(
  next: string,
  account: { name: string; password: string } | null,
): Promise<{ location: string }> {
  return post(account ? "/auth/sign-in" : "/auth/oidc", { ...account, next });
}

export function createToken(wanted: { label: string; role: string; expiresIn: string }): Promise<NewToken> {
  return post("/api/v1/tokens", wanted);
}

export function revokeToken(id: string): Promise<Token> {
  return call(`/api/v1/tokens/${encodeURIComponent(id)}`, { method: "DELETE" });
}
