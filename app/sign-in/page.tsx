import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import type { PageProps } from "@/app/_http/pages";
import { SignInForm } from "@/components/account/sign-in-form";
import { Door } from "@/components/shell/page";
import { getSignInOptions } from "@/lib/access/verbs/sessions";
import { isMember } from "@/lib/model/actor";
import { OIDC_PROBLEMS } from "@/lib/model/sign-in";
import { actorOf } from "@/lib/service/access";

export const metadata: Metadata = { title: "Sign in" };

export default async function SignIn({ searchParams }: PageProps): Promise<ReactNode> {
  const query = await searchParams;
  const ctx = await requestContext();
  const options = getSignInOptions(ctx, query.next);
  const problem = Object.entries(OIDC_PROBLEMS).find(([key]) => key === query.problem)?.[1] ?? null;
  if (isMember(actorOf(ctx))) redirect(options.next);
  return (
    <Door title="Sign in">
      <SignInForm {...options} problem={problem} />
    </Door>
  );
}
