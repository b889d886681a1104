import Decoder from "kafkajs/src/protocol/decoder.js";
import { API_KEYS } from "@/lib/kafka/client/protocol";
import type { Disguise, KafkaRequest } from "./kafka-tap";

// Mocks, each after the source of the broker that it stands for. They know the request versions that Rowtrace sends.

const LAST_FIXED_METADATA = 8;

const int32s = (...values: number[]): string =>
  Buffer.from(values.map((value) => value.toString(16).padStart(8, "0")).join(""), "hex").toString("latin1");

const swap = (bytes: Buffer, from: string, to: string): Buffer =>
  Buffer.from(bytes.toString("latin1").replaceAll(from, to), "latin1");

/** Reads version 11, for one partition. */
export function fetchOf({ bytes }: KafkaRequest): { waitMs: number; minBytes: number; offset: bigint } {
  const from = new Decoder(bytes);
  from.forward(12);
  from.readString(); // client
  from.forward(4); // replica
  const [waitMs, minBytes] = [from.readInt32(), from.readInt32()];
  from.forward(4 + 1 + 8 + 4); // size, isolation, session, topics
  from.readString();
  from.forward(4 + 4 + 4); // partitions, partition, epoch
  return { waitMs, minBytes, offset: bytes.readBigInt64BE(from.offset) };
}

function withoutRecords(answer: Buffer): Buffer {
  const from = new Decoder(answer);
  from.forward(8 + 4 + 6 + 4); // header, throttle, session, topics
  from.readString();
  from.forward(4 + 4 + 2 + 3 * 8); // partitions, partition, error, offsets
  return Buffer.concat([answer.subarray(0, from.offset), Buffer.from(int32s(0, 0xffffffff, 0), "latin1")]);
}

/** Kafka 3.6 and 3.7: a remote read that outlasts the fetch's wait is answered with no records and no error. */
export const tieredStorage = (localStart: bigint, readMs: number): Disguise => ({
  answer: (bytes, request) => {
    if (request.apiKey !== API_KEYS.Fetch) return bytes;
    const { waitMs, offset } = fetchOf(request);
    return offset < localStart && waitMs < readMs ? withoutRecords(bytes) : bytes;
  },
});

/** A search for the end of a log that finds none, with no error. The offset is the last field of version 3. */
export const endlessLog: Disguise = {
  answer: (bytes, { apiKey }) => (apiKey === API_KEYS.ListOffsets ? bytes.fill(0xff, bytes.length - 8) : bytes),
};

/** Kafka leaves out a setting whose name it does not know. */
export const withoutSettings = (...names: string[]): Disguise => ({
  request: ({ apiKey, bytes }) =>
    apiKey === API_KEYS.DescribeConfigs
      ? names.reduce((request, name) => swap(request, name, "x".repeat(name.length)), bytes)
      : bytes,
});

/** Each partition of broker 1 gets three replicas, all listed as in sync. */
export const threeReplicas = (): Required<Pick<Disguise, "answer">> => ({
  answer: (bytes, { apiKey, version }) =>
    apiKey === API_KEYS.Metadata && version <= LAST_FIXED_METADATA
      ? swap(bytes, int32s(1, 1, 1, 1, 0), int32s(3, 1, 2, 3, 3, 1, 2, 3, 0))
      : bytes,
});

/** Redpanda names itself in the cluster's id, and reports neither of Kafka's two settings for replication. */
export const redpanda = (clusterId: string): Disguise => ({
  ...withoutSettings("min.insync.replicas", "unclean.leader.election.enable"),
  answer: (bytes, request) =>
    swap(threeReplicas().answer(bytes, request), clusterId, "redpanda.".padEnd(clusterId.length, "0")),
});
