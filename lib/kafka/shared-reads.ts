import { crc32 } from "node:zlib";
import PQueue from "p-queue";
import { Recorder } from "@/lib/core/evidence/recorder";
import type { KafkaConnection } from "@/lib/model/connections";
import type { Part } from "@/lib/model/health";
import { KafkaSource } from "./client/source";

const LIMITS = { callTimeoutMs: 10_000, runTimeoutMs: 120_000 };
const CALLS_AT_ONCE = 8;

/** The same name on another server is another part. A viewer is not told the address. */
export const partOf = (kind: Part["kind"], name: string, address: string): Part => ({
  key: `${kind} ${crc32(address)} ${name}`,
  kind,
  name,
});

export const topicPart = (name: string, { brokers }: KafkaConnection): Part =>
  partOf("topic", name, brokers.toSorted().join());

/** For reading many pipelines at one time: a server is asked once for what they share, and a slow one holds up no other. */
export class SharedReads {
  readonly recorder: Recorder;
  readonly #queues = new Map<string, PQueue>();
  readonly #clusters = new Map<string, KafkaSource>();

  constructor(readonly signal: AbortSignal) {
    this.recorder = new Recorder(signal, LIMITS);
  }

  once<T>(connection: object, what: string, ask: () => Promise<T>): Promise<T> {
    return this.recorder.once(JSON.stringify([connection, what]), ask);
  }

  inTurn<T>(connection: object, ask: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(connection);
    const queue = this.#queues.get(key) ?? new PQueue({ concurrency: CALLS_AT_ONCE });
    this.#queues.set(key, queue);
    return queue.add(ask);
  }

  kafka(connection: KafkaConnection): KafkaSource {
    const key = JSON.stringify(connection);
    const source = this.#clusters.get(key) ?? new KafkaSource(connection, this.recorder);
    this.#clusters.set(key, source);
    return source;
  }

  close(): void {
    for (const source of this.#clusters.values()) source.close();
  }
}
