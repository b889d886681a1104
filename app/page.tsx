import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext, requestReader } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/pages";
import { PipelinesPage } from "@/components/pipelines/pipelines-page";
import { listPipelines } from "@/lib/watch/verbs/pipelines";

// A layout's title template does not reach the page beside it.
export const metadata: Metadata = { title: "Pipelines · Rowtrace" };

export default async function Home(): Promise<ReactNode> {
  const pipelines = await orNotFound(requestContext().then(listPipelines));
  return <PipelinesPage pipelines={pipelines} mayChange={(await requestReader()).mayChange} />;
}
