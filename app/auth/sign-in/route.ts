import { readJson } from "@/app/_http/body";
import { readCookie, writeCookie } from "@/app/_http/context";
import { route } from "@/app/_http/respond";
import { signInWithPassword } from "@/lib/access/verbs/sign-in";

export const POST = route(async ({ ctx, request }) => {
  const { session, browser, next } = await signInWithPassword(ctx, await readJson(request), {
    // The last entry is the reverse proxy's word, or Next's. A forged one still meets the limit for the name.
    address: request.headers.get("x-forwarded-for")?.split(",").at(-1)?.trim() ?? "",
    session: await readCookie(ctx, "session"),
    browser: await readCookie(ctx, "browser"),
  });
  await writeCookie(ctx, "session", session);
  await writeCookie(ctx, "browser", browser);
  return { location: next };
});
