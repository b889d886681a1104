import { readCookie, writeCookie } from "@/app/_http/context";
import { route, seeOther } from "@/app/_http/respond";
import { signOut } from "@/lib/access/verbs/sessions";

export const POST = route(async ({ ctx }) => {
  await signOut(ctx, await readCookie(ctx, "session"));
  await writeCookie(ctx, "session", null);
  const response = seeOther("/sign-out");
  // Unsent notes are kept in the tab.
  response.headers.set("Clear-Site-Data", '"storage"');
  return response;
});
