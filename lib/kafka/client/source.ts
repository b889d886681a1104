import type { Recorder } from "@/lib/core/evidence/recorder";
import type { Observed } from "@/lib/model/observed";
import type { KafkaConnection } from "@/lib/model/pipeline";
import { KafkaAccess } from "./access";
import { GroupReader } from "./group";
import { TopicReader } from "./topic";

export type { FetchedRecord } from "./record-batch";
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

  /** Kafka leaves out, without a word, the topics that the user may not describe. */
  topics(): Promise<Observed<string[]>> {
    const text = this.#access.tool("kafka-topics.sh", "--list");
    return this.#access.record({ title: "Topics", text, live: true }, async (signal) => {
      const args = { topics: [], allowAutoTopicCreation: false };
      const { topicMetadata } = await this.#access.wire.sendToAny("Metadata", args, signal);
      const value = topicMetadata.map(({ topic }) => topic).sort();
      return { value, columns: ["topic"], rows: value.map((topic) => [topic]) };
    });
  }

  group(name: string, topic: string): GroupReader {
    return new GroupReader(this.#access, name, topic);
  }

  close(): void {
    this.#access.wire.close();
  }
}
