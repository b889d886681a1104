import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/pages";
import { SharesPage } from "@/components/share/shares-page";
import { listNamedShares } from "@/lib/access/verbs/shares";

export const metadata: Metadata = { title: "Share links" };

export default async function Shares(): Promise<ReactNode> {
  return <SharesPage shares={await orNotFound(requestContext().then(listNamedShares))} />;
}
