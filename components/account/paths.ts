import { withQuery } from "@/components/shell/paths";
import type { OidcProblem } from "@/lib/model/sign-in";

export const OIDC_CALLBACK_PATH = "/auth/oidc/callback";

export function signInPath(next: string | null, problem: OidcProblem | null = null): string {
  return withQuery("/sign-in", { next: next === "/" ? null : next, problem });
}
