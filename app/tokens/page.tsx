import type { Metadata } from "next";
import type { ReactNode } from "react";
import { publicOrigin, requestContext } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/pages";
import { TokensPage } from "@/components/account/tokens-page";
import { listTokens } from "@/lib/access/verbs/tokens";

export const metadata: Metadata = { title: "API tokens" };

export default async function Tokens(): Promise<ReactNode> {
  const tokens = await orNotFound(listTokens(await requestContext()));
  return <TokensPage tokens={tokens} origin={await publicOrigin()} />;
}
