import { send } from "@/components/api/client";
import type { NewToken, Token } from "@/lib/model/sign-in";

/** With no account it goes through the provider. Either way the answer says where the browser goes next. */
export function signIn(
  next: string,
  account: { name: string; password: string } | null,
): Promise<{ location: string }> {
  return send("POST", account ? "/auth/sign-in" : "/auth/oidc", { ...account, next });
}

export function createToken(wanted: { label: string; role: string; expiresIn: string }): Promise<NewToken> {
  return send("POST", "/api/v1/tokens", wanted);
}

export function revokeToken(id: string): Promise<Token> {
  return send("DELETE", `/api/v1/tokens/${encodeURIComponent(id)}`);
}
