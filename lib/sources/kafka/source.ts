import type { KafkaConnection } from "@/lib/model/pipeline";
import type { Recorder } from "../recorder";
import { KafkaAccess } from "./access";
import { GroupReader } from "./group";
import { TopicReader } from "./topic";

export type { FetchedRecord } from "./fetch";
export type { BrokerReader } from "./brokers";
export type { FoundMark } from "./topic";
export type { GroupReader, TopicReader };

/** All that the rest of Rowtrace can do with Kafka: named reads of a topic or a group. */
export class KafkaSource {
  readonly #access: KafkaAccess;

  constructor(connection: KafkaConnection, recorder: Recorder) {
    this.#access = new KafkaAccess(connection, recorder);
  }

  topic(name: string): TopicReader {
    return new TopicReader(this.#access, name);
  }

  group(name: string, topic: string): GroupReader {
    return new GroupReader(this.#access, name, topic);
  }

  close(): void {
    this.#access.wire.close();
  }
}
