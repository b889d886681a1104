import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable } from "node:stream";
import { pipeline as pipe } from "node:stream/promises";
import type { Pipeline } from "@/lab";
import type { Batches } from "./batches";

export const LARGEST_RECORD_BYTES: number = 12 * 2 ** 20;
const MOST_KCATS = 8;

/** Sends the batches from `from` up to `to`. kcat is ten times as fast as kafkajs, but takes a process for each partition. */
export async function produce({ lab, names }: Pipeline, batches: Batches, from: number, to: number): Promise<void> {
  const { partitions } = batches.layout;
  const numbers = Array.from({ length: to - from }, (_, index) => from + index);
  if (partitions > MOST_KCATS) {
    const messages = numbers.flatMap((batch) =>
      batches.recordsOf(batch).map((record) => ({ ...record, partition: batches.placeOf(batch).partition })),
    );
    await lab.producer.send({ topic: names.topic, messages });
    return;
  }
  const settings = ["enable.idempotence=true", "batch.num.messages=100", `message.max.bytes=${LARGEST_RECORD_BYTES}`];
  const flags = ["-P", "-q", "-K", "\t", "-b", lab.endpoints.kafka.brokers.join(), "-t", names.topic];
  const toPartition = async (partition: number): Promise<void> => {
    const args = [...flags, "-p", String(partition), ...settings.flatMap((one) => ["-X", one])];
    const kcat = spawn("kcat", args, { stdio: ["pipe", "ignore", "inherit"] });
    function* lines(): Generator<string> {
      for (const batch of numbers) {
        if (batches.placeOf(batch).partition !== partition) continue;
        yield batches.recordsOf(batch).reduce((text, { key, value }) => `${text}${key}\t${value}\n`, "");
      }
    }
    await Promise.all([once(kcat, "close"), pipe(Readable.from(lines()), kcat.stdin)]);
    if (kcat.exitCode !== 0) throw new Error(`kcat could not produce to ${names.topic}.`);
  };
  await Promise.all(Array.from({ length: partitions }, (_, partition) => toPartition(partition)));
}
