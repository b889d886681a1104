import type { ServiceContext } from "@/lib/service/context";
import { localPath } from "../local-path";

export interface SignInOptions {
  password: boolean;
  /** The label of the OpenID Connect provider, if there is one. */
  provider: string | null;
  next: string;
}

/** All that the sign-in page may tell a stranger. */
export function getSignInOptions({ config: { signIn } }: ServiceContext, next: unknown): SignInOptions {
  return { password: Boolean(signIn?.accounts.size), provider: signIn?.oidc?.label ?? null, next: localPath(next) };
}
