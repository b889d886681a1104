import { mapAtOnce } from "@/lib/core/doctor/at-once";
import { Findings } from "@/lib/core/doctor/findings";
import { Outages } from "@/lib/core/doctor/outages";
import { scopeOf, withSources } from "@/lib/investigation/sources";
import { examineKafka } from "@/lib/kafka/doctor/cluster";
import type { Examination } from "@/lib/kafka/doctor/examination";
import type { Pipeline } from "@/lib/model/pipeline";
import { examineIndex } from "@/lib/pipelines/canal/doctor";
import { examineRecords } from "@/lib/pipelines/clickhouse/doctor/records";
import { examineClickHouse } from "@/lib/pipelines/clickhouse/doctor/server";
import { examineConnector } from "@/lib/pipelines/clickhouse/writers/connect/doctor";
import { examineMirror } from "@/lib/pipelines/mirror/doctor";
import { examineUpstream } from "@/lib/upstream/doctor";
import type { Examined } from "./report";

const WINDOW_MS = 15 * 60_000;
// What is older than this has had time to be inserted and logged.
const SETTLE_MS = 60_000;

async function examineSources(examination: Examination): Promise<void> {
  const { pipeline, clickhouse } = examination;
  if (pipeline.upstream) await examineUpstream(examination, pipeline.upstream);
  examineConnector(examination);
  const topic = await examineKafka(examination);
  const readable = topic?.readable ?? false;
  if (pipeline.mirror) await examineMirror(examination, pipeline.mirror, topic);
  if (pipeline.index) await examineIndex(examination, pipeline.index, readable);
  else {
    const table = clickhouse && (await examineClickHouse({ ...examination, clickhouse }, topic?.oldestMs ?? null));
    await examineRecords(examination, table, readable);
  }
}

function examine(pipeline: Pipeline, outages: Outages, signal: AbortSignal): Promise<Examined> {
  const toMs = Date.now() - SETTLE_MS;
  const scope = scopeOf(pipeline, { fromMs: toMs - WINDOW_MS, toMs, upstream: null });
  return withSources(pipeline, scope, signal, async (collection) => {
    const findings = new Findings();
    await examineSources({ ...collection, pipeline, findings, outages });
    const { checks, horizons } = findings;
    const { evidence } = collection.recorder;
    return { pipeline: pipeline.id, timezone: pipeline.timezone, checks, horizons, evidence };
  });
}

/** Makes each read that a run would make, through the same sources. It changes nothing, and only cancelling rejects. */
export function examinePipelines(pipelines: Pipeline[], signal: AbortSignal): Promise<Examined[]> {
  const outages = new Outages();
  return mapAtOnce(pipelines, (pipeline) => examine(pipeline, outages, signal));
}
