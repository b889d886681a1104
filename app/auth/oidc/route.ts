import { readJson } from "@/app/_http/body";
import { publicOrigin, writeCookie } from "@/app/_http/context";
import { route } from "@/app/_http/respond";
import { beginOidcSignIn } from "@/lib/access/verbs/sign-in";

// A POST, so that no other site can start a sign-in. The page goes on to the provider itself, since the content
// security policy lets no form be redirected to another site.
export const POST = route(async ({ ctx, request }) => {
  const redirectUri = `${await publicOrigin()}/auth/oidc/callback`;
  const { url, flow } = await beginOidcSignIn(ctx, await readJson(request), redirectUri);
  await writeCookie(ctx, "oidc", flow);
  return { location: url };
});
