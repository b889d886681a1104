import { Recorder } from "@/lib/core/evidence/recorder";
import { maskFor } from "@/lib/core/masking/mask";
import { KafkaSource } from "@/lib/kafka/client/source";
import type { Collection } from "@/lib/kafka/collection";
import { decoderFor } from "@/lib/kafka/records/decoder";
import { clusterOf } from "@/lib/model/connections";
import { NO_READINGS } from "@/lib/model/facts";
import { valueOf } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";
import { withinHeap } from "./heap";
import type { PipelineKind } from "./kind";

export type Question = Pick<Scope, "fromMs" | "toMs" | "upstream" | "edges" | "searchedMs" | "topic" | "reconcile">;

export function scopeOf(kind: Pick<PipelineKind, "scope">, pipeline: Pipeline, question: Question): Scope {
  const { id, timezone, identity, eventTime, limits, kafka, skips, producer } = pipeline;
  return {
    pipeline: id,
    timezone,
    identity,
    eventTime,
    limits: withinHeap(limits),
    connector: null,
    ...kind.scope(pipeline),
    ...(skips && { skips }),
    ...(producer && { producer }),
    ...clusterOf(kafka.connection),
    ...question,
  };
}

/** Settles the names of the topic, the group and the rest, and keeps the sources open for as long as `use` runs. */
export async function withSources<Sources extends object, T>(
  kind: Pick<PipelineKind<Sources>, "scope" | "open">,
  pipeline: Pipeline,
  question: Question,
  signal: AbortSignal,
  use: (collection: Collection & Sources) => Promise<T>,
  partOf?: { whole: Recorder; prefix: string },
): Promise<T> {
  const scope = scopeOf(kind, pipeline, question);
  const nowMs = Date.now();
  const recorder = new Recorder(signal, pipeline.limits, maskFor(pipeline), partOf);
  const opened = await kind.open(pipeline, recorder, scope);
  const kafka = new KafkaSource(pipeline.kafka.connection, recorder);
  try {
    const facts = { ...NO_READINGS, nowMs, ...opened.facts };
    const topic = facts.target.topic === null ? null : kafka.topic(facts.target.topic);
    const decoder = decoderFor(pipeline.encoding, recorder, valueOf(facts.connectorSettings));
    return await use({ scope, facts, recorder, kafka, topic, decoder, ...opened.sources });
  } finally {
    kafka.close();
    await opened.close?.();
  }
}
