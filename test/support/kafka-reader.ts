import { expect, onTestFinished } from "vitest";
import type { Observed } from "@/lib/model/observed";
import { DEFAULT_LIMITS } from "@/lib/model/pipeline";
import type { Span } from "@/lib/model/span";
import { KafkaSource, type FetchedRecord } from "@/lib/sources/kafka/source";
import { Recorder } from "@/lib/sources/recorder";

/** The product's Kafka source, closed when the current test ends. */
export function openKafka(brokers: string[]): KafkaSource {
  const source = new KafkaSource({ brokers }, new Recorder(new AbortController().signal, DEFAULT_LIMITS));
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
