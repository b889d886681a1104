import { readCookie, writeCookie } from "@/app/_http/context";
import { route, seeOther } from "@/app/_http/respond";
import { withQuery } from "@/components/shell/paths";
import { finishOidcSignIn } from "@/lib/access/verbs/sign-in";

export const GET = route(async ({ ctx, request }) => {
  const result = await finishOidcSignIn(ctx, new URL(request.url).searchParams, {
    flow: await readCookie(ctx, "oidc"),
    session: await readCookie(ctx, "session"),
  });
  if ("problem" in result) return seeOther(withQuery("/sign-in", { problem: result.problem, next: result.next }));
  await writeCookie(ctx, "oidc", null);
  await writeCookie(ctx, "session", result.session);
  return seeOther(result.next);
});
