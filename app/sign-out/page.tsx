import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { Door } from "@/components/shell/page";
import { buttonClass, ButtonLink } from "@/components/ui/button-look";
import { isMember } from "@/lib/model/actor";
import { actorOf } from "@/lib/service/access";

export const metadata: Metadata = { title: "Sign out" };

/** Opening it ends nothing, since any site can send a browser to an address. */
export default async function SignOut(): Promise<ReactNode> {
  const ctx = await requestContext();
  if (!ctx.config.signIn) redirect("/");
  const actor = actorOf(ctx);
  return isMember(actor) ? (
    <Door title="Sign out">
      <p className="text-muted wrap-anywhere">You are signed in as {actor.name}.</p>
      <form method="post" action="/auth/sign-out" className="flex flex-col">
        <button className={buttonClass("primary")}>Sign out</button>
      </form>
    </Door>
  ) : (
    <Door title="You are signed out">
      {ctx.config.signIn.oidc && (
        <p className="text-muted">On a shared computer, sign out of {ctx.config.signIn.oidc.label} as well.</p>
      )}
      <ButtonLink href="/sign-in" variant="primary">
        Sign in again
      </ButtonLink>
    </Door>
  );
}
