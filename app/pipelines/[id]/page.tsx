import type { Metadata } from "next";
import { cache, type ReactNode } from "react";
import { requestContext, requestReader } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { PipelinePage } from "@/components/pipelines/pipeline-page";
import { listRuns } from "@/lib/runs/verbs/list-runs";
import { listDeliveries } from "@/lib/watch/verbs/deliver";
import { getPipeline } from "@/lib/watch/verbs/pipelines";

const PAGE_SIZE = 20;

const loadPipeline = cache(async (id: string) => orNotFound(requestContext().then((ctx) => getPipeline(ctx, id))));

export async function generateMetadata({ params }: PageProps<"id">): Promise<Metadata> {
  return { title: (await loadPipeline((await params).id)).id };
}

export default async function Pipeline({ params, searchParams }: PageProps<"id">): Promise<ReactNode> {
  const pipeline = await loadPipeline((await params).id);
  const query = await searchParams;
  const [before] = [query.before].flat();
  const ctx = await requestContext();
  const { mayChange } = await requestReader();
  // Watch makes hundreds of runs a day, so they have a list of their own.
  const hasWatchRuns = (await listRuns(ctx, { pipeline: pipeline.id, by: "watch", limit: 1 })).length > 0;
  const by = hasWatchRuns && query.by === "watch" ? "watch" : "people";
  // One more than fits tells whether there is another page.
  const runs = await orNotFound(listRuns(ctx, { pipeline: pipeline.id, by, before, limit: PAGE_SIZE + 1 }));
  return (
    <PipelinePage
      pipeline={pipeline}
      runs={runs.slice(0, PAGE_SIZE)}
      olderCursor={runs.length > PAGE_SIZE ? (runs[PAGE_SIZE - 1]?.id ?? null) : null}
      isFirstPage={before === undefined}
      by={hasWatchRuns ? by : null}
      deliveries={mayChange ? await listDeliveries(ctx, pipeline.id) : []}
      mayChange={mayChange}
    />
  );
}
