import type { Recorder } from "@/lib/core/evidence/recorder";
import type { Facts } from "@/lib/model/facts";
import type { Scope } from "@/lib/model/scope";
import type { Session } from "@/lib/pipelines/clickhouse/client/session";
import type { KafkaSource, TopicReader } from "./client/source";
import type { RecordDecoder } from "./records/decoder";

/** What a collector works with: the question, the facts read before it, and the sources. */
export interface Collection {
  scope: Scope;
  facts: Facts;
  recorder: Recorder;
  kafka: KafkaSource;
  /** Null where the topic's name is not known. */
  topic: TopicReader | null;
  /** For the records of the topic, of its dead letters and of its mirror. */
  decoder: RecordDecoder;
  /** Null where the pipeline does not end in a table. */
  clickhouse: Session | null;
}

export interface TableCollection extends Collection {
  clickhouse: Session;
}

export function withTable({ clickhouse, ...rest }: Collection): TableCollection {
  if (!clickhouse) throw new Error("This pipeline has no table to read.");
  return { ...rest, clickhouse };
}
