import { readCookie, writeCookie } from "@/app/_http/cookies";
import { respond, seeOther } from "@/app/_http/respond";
import { signOut } from "@/lib/service/auth/sessions";

export function POST(): Promise<Response> {
  return respond(async (ctx) => {
    await signOut(ctx, await readCookie(ctx, "session"));
    await writeCookie(ctx, "session", null);
    return seeOther("/sign-out");
  });
}
