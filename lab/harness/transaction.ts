import { randomUUID } from "node:crypto";
import kafkajs, { type Transaction } from "kafkajs";
import { waitFor } from "../wait";
import type { Pipeline, Produced } from "./pipeline";

export type Ending = "commit" | "abort";
export type Isolation = "read_committed" | "read_uncommitted";

/** Ends a transaction round whatever `send` produces with it, and returns once its markers are in the log. */
export async function transact(
  { lab, names }: Pipeline,
  ending: Ending,
  send: (transaction: Transaction) => Promise<Produced[]>,
): Promise<Produced[]> {
  const producer = lab.kafka.producer({
    transactionalId: `lab-${randomUUID()}`,
    maxInFlightRequests: 1,
    idempotent: true,
    allowAutoTopicCreation: false,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  try {
    await producer.connect();
    const transaction = await producer.transaction();
    const records = await send(transaction);
    await transaction[ending]();
    // The end is acknowledged before the markers are written. Admin's `high` is the last stable offset.
    await waitFor(`the markers of a transaction in ${names.topic}`, async () => {
      const stable = new Map((await lab.admin.fetchTopicOffsets(names.topic)).map((end) => [end.partition, end.high]));
      return records.every(({ partition, offset }) => BigInt(stable.get(partition) ?? 0) > offset + 1n);
    });
    return records;
  } finally {
    await producer.disconnect();
  }
}
