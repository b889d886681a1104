import type { Facts } from "@/lib/model/facts";
import type { Scope } from "@/lib/model/scope";
import type { RecordDecoder } from "@/lib/records/decoder";
import type { Session } from "@/lib/sources/clickhouse/session";
import type { KafkaSource, TopicReader } from "@/lib/sources/kafka/source";
import type { Recorder } from "@/lib/sources/recorder";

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
