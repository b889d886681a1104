import pMap from "p-map";
import { Findings } from "@/lib/core/doctor/findings";
import { Outages } from "@/lib/core/doctor/outages";
import type { Pipeline } from "@/lib/model/pipeline";
import { kindOf } from "@/lib/pipelines";
import { withSources } from "@/lib/pipelines/sources";
import { examineUpstream } from "@/lib/upstream/doctor";
import type { Examined } from "./report";

const WINDOW_MS = 15 * 60_000;
// What is older than this has had time to be inserted and logged.
const SETTLE_MS = 60_000;

function examine(pipeline: Pipeline, outages: Outages, signal: AbortSignal): Promise<Examined> {
  const toMs = Date.now() - SETTLE_MS;
  const [kind, question] = [kindOf(pipeline), { fromMs: toMs - WINDOW_MS, toMs, upstream: null }];
  return withSources(kind, pipeline, question, signal, async (collection) => {
    const findings = new Findings();
    const examination = { ...collection, pipeline, findings, outages };
    if (pipeline.upstream) await examineUpstream(examination, pipeline.upstream);
    await kind.examineDestination(examination, await kind.examineTopic(examination));
    const { checks, horizons } = findings;
    const { evidence } = collection.recorder;
    return { pipeline: pipeline.id, timezone: pipeline.timezone, checks, horizons, evidence };
  });
}

// Enough to hide the latency of a large config, and few enough for a production server not to notice.
export const PIPELINES_AT_ONCE = 4;

/** Makes each read that a run would make, through the same sources. It changes nothing, and only cancelling rejects. */
export function examinePipelines(pipelines: Pipeline[], signal: AbortSignal): Promise<Examined[]> {
  const outages = new Outages();
  return pMap(pipelines, (pipeline) => examine(pipeline, outages, signal), { concurrency: PIPELINES_AT_ONCE });
}
