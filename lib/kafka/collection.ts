import type { Recorder } from "@/lib/core/evidence/recorder";
import type { Facts } from "@/lib/model/facts";
import type { Scope } from "@/lib/model/scope";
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
}

export interface Step<Sources = Collection> {
  activity: string;
  read(collection: Sources): Promise<Partial<Facts>>;
  /** Whether to work out again which stages are settled. Only before the records are in: then it costs a whole diagnosis. */
  settles?: true;
}
