import type { Metadata } from "next";
import { cache, type ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/or-not-found";
import type { IdRoute } from "@/app/_http/respond";
import type { Query } from "@/components/run/resolve-view";
import { RUN_STATUS_LABELS } from "@/components/run/run-status";
import { RunPage } from "@/components/run/run-page";
import { OUTCOME_LABELS } from "@/lib/model/accounting";
import { getPipeline } from "@/lib/service/get-pipeline";
import { getRun } from "@/lib/service/get-run";

const loadRun = cache(async (id: string) => orNotFound(getRun(await requestContext(), id)));

export async function generateMetadata({ params }: IdRoute): Promise<Metadata> {
  const state = await loadRun((await params).id);
  const result = state.status === "finished" ? OUTCOME_LABELS[state.run.outcome] : RUN_STATUS_LABELS[state.status];
  return { title: `${result} · ${state.pipeline}${state.recorded ? " (recorded)" : ""}` };
}

export default async function Run({
  params,
  searchParams,
}: IdRoute & { searchParams: Promise<Query> }): Promise<ReactNode> {
  const state = await loadRun((await params).id);
  const pipeline = await getPipeline(await requestContext(), state.pipeline);
  return <RunPage state={state} query={await searchParams} canRerun={pipeline.configured && !state.recorded} />;
}
