import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { parseConfig } from "@/lib/config/load";
import { Recorder } from "@/lib/core/evidence/recorder";
import { KafkaSource, type FetchedRecord } from "@/lib/kafka/client/source";
import type { KafkaConnection } from "@/lib/model/connections";
import type { Observed } from "@/lib/model/observed";
import { DEFAULT_LIMITS } from "@/lib/model/pipeline";
import type { Span } from "@/lib/model/span";

export const newRecorder = (): Recorder => new Recorder(new AbortController().signal, DEFAULT_LIMITS);

/** What the product makes of these keys of a Kafka connection named `events`. */
export function configured(keys: object): KafkaConnection {
  const connections = {
    events: { kind: "kafka", ...keys },
    warehouse: { kind: "clickhouse", url: "http://127.0.0.1:1" },
  };
  const orders = {
    kafka: { connection: "events", topic: "orders" },
    consumer: { group: "orders" },
    sink: { connection: "warehouse", database: "shop", table: "orders" },
  };
  const pipeline = parseConfig(stringify({ connections, pipelines: { orders } }), "rowtrace.yaml", {}).pipelines.get(
    "orders",
  );
  if (!pipeline) throw new Error("The config has no pipeline.");
  return pipeline.kafka.connection;
}

/** The product's Kafka source, closed when the current test ends. */
export function openKafka(to: string[] | KafkaConnection, recorder: Recorder = newRecorder()): KafkaSource {
  const source = new KafkaSource(Array.isArray(to) ? { brokers: to } : to, recorder);
  onTestFinished(() => {
    source.close();
  });
  return source;
}

export async function answered<T>(call: Promise<Observed<T>>): Promise<T> {
  const answer = await call;
  if (!answer.ok) throw new Error(answer.reason);
  return answer.value;
}

/** Reads a span of partition 0, and fails unless all of it was covered. */
export async function readSpan(source: KafkaSource, name: string, span: Span): Promise<FetchedRecord[]> {
  const topic = source.topic(name);
  await answered(topic.layout());
  const spans = new Map([[0, [span]]]);
  const records: FetchedRecord[] = [];
  const visit = (record: FetchedRecord): null => {
    records.push(record);
    return null;
  };
  const result = await answered(topic.read({ title: "Records", spans, columns: [], visit }));
  expect(result).toEqual({ read: spans, problems: [] });
  return records;
}
