import { Recorder } from "@/lib/core/evidence/recorder";
import { maskFor } from "@/lib/core/masking/mask";
import { KafkaSource } from "@/lib/kafka/client/source";
import type { Collection } from "@/lib/kafka/collection";
import { decoderFor } from "@/lib/kafka/records/decoder-for";
import { NO_READINGS } from "@/lib/model/facts";
import { clusterOf } from "@/lib/model/kafka-cluster";
import { flowOf } from "@/lib/model/mirror";
import { valueOf } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";
import { Session } from "@/lib/pipelines/clickhouse/client/session";
import { connectorCurlOf } from "@/lib/pipelines/clickhouse/writers/connect/client/source";
import { collectConnector } from "@/lib/pipelines/clickhouse/writers/connect/collect";

export function scopeOf(pipeline: Pipeline, question: Pick<Scope, "fromMs" | "toMs" | "upstream" | "edges">): Scope {
  const { id, timezone, identity, eventTime, limits, consumer, kafka, sink, index, mirror, producer } = pipeline;
  const connector = consumer.connect?.connector ?? null;
  return {
    pipeline: id,
    timezone,
    identity,
    eventTime,
    limits,
    connector,
    destination: sink ? "table" : index ? "index" : "mirror",
    ...(consumer.connect && {
      connectorCurl: connectorCurlOf(consumer.connect.connection, consumer.connect.connector),
    }),
    ...(index && { index: index.target }),
    ...(mirror && { mirror: flowOf(mirror) }),
    ...(pipeline.skips && { skips: pipeline.skips }),
    ...(producer && { producer }),
    ...clusterOf(kafka.connection),
    ...question,
  };
}

/** Reads the connector, which names everything else, and keeps the other sources open for as long as `use` runs. */
export async function withSources<T>(
  pipeline: Pipeline,
  scope: Scope,
  signal: AbortSignal,
  use: (collection: Collection) => Promise<T>,
): Promise<T> {
  const recorder = new Recorder(signal, pipeline.limits, maskFor(pipeline));
  const kafka = new KafkaSource(pipeline.kafka.connection, recorder);
  const clickhouse = pipeline.sink && new Session(pipeline.sink.connection, recorder, pipeline.limits.callTimeoutMs);
  try {
    const facts = { ...NO_READINGS, nowMs: Date.now(), ...(await collectConnector(pipeline, recorder)) };
    const topic = facts.target.topic === null ? null : kafka.topic(facts.target.topic);
    const decoder = decoderFor(pipeline.encoding, recorder, valueOf(facts.connectorSettings));
    return await use({ scope, facts, recorder, kafka, topic, decoder, clickhouse });
  } finally {
    kafka.close();
    await clickhouse?.close();
  }
}
