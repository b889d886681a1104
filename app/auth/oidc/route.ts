import { readSignIn } from "@/app/_http/body";
import { publicOrigin } from "@/app/_http/context";
import { writeCookie } from "@/app/_http/cookies";
import { respond } from "@/app/_http/respond";
import { beginOidcSignIn } from "@/lib/access/verbs/sign-in";

// A POST, so that no other site can start a sign-in. The page goes on to the provider itself, since the content
// security policy lets no form be redirected to another site.
export function POST(request: Request): Promise<Response> {
  return respond(async (ctx) => {
    const redirectUri = `${await publicOrigin()}/auth/oidc/callback`;
    const { url, flow } = await beginOidcSignIn(ctx, await readSignIn(request), redirectUri);
    await writeCookie(ctx, "oidc", flow);
    return Response.json({ location: url });
  });
}
