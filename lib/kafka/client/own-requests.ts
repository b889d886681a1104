import Decoder from "kafkajs/src/protocol/decoder.js";
import Encoder from "kafkajs/src/protocol/encoder.js";
import { NOT_KAFKA } from "./patches";
import type { Answers, Exchanges, WireFetchPartition } from "./protocol";
import { batchesIn } from "./record-batch";

// The reads that kafkajs lacks, each in one version, from the message definitions in Kafka's source.

interface OwnRequest<Answer> {
  version: number;
  encode: (args: never) => Encoder;
  decode: (payload: Buffer) => Answer;
}

const ORDINARY_CONSUMER = -1;
const ANY_CURRENT_EPOCH = -1;
const UUID_BYTES = 16;
const NO_TAGS = 0;
const DESCRIBE_BIT = 1 << 8;

/** kafkajs reads past the end without a word, and gives zeros there. An answer must end just where its last field does. */
const whole =
  <Answer>(read: (from: Decoder) => Answer) =>
  (payload: Buffer): Answer => {
    const from = new Decoder(payload);
    const answer = read(from);
    if (from.offset !== payload.length) throw new RangeError(NOT_KAFKA);
    return answer;
  };

/** An answer lists partitions by topic, and only one topic is ever asked about. */
function partitionsIn<T>(from: Decoder, readPartition: () => T): T[] {
  const readTopic = (): T[] => {
    from.readString();
    return from.readArray(readPartition);
  };
  return from.readArray(readTopic).flat();
}

const describeLogDirs: OwnRequest<Answers["DescribeLogDirs"]> = {
  version: 1,
  encode: ({ topic, partitions }: { topic: string; partitions: number[] }) =>
    new Encoder().writeInt32(1).writeString(topic).writeArray(partitions, "int32"),
  decode: whole((from) => {
    from.readInt32(); // throttle time
    return from.readArray(() => ({
      errorCode: from.readInt16(),
      dir: from.readString() ?? "",
      partitions: partitionsIn(from, () => {
        const partition = from.readInt32();
        from.forward(8 + 8 + 1); // size, lag, whether it is a future replica
        return partition;
      }),
    }));
  }),
};

const offsetForLeaderEpoch: OwnRequest<Answers["OffsetForLeaderEpoch"]> = {
  version: 3,
  encode: ({ topic, epochs }: { topic: string; epochs: [partition: number, epoch: number][] }) => {
    const request = new Encoder().writeInt32(ORDINARY_CONSUMER).writeInt32(1).writeString(topic);
    request.writeInt32(epochs.length);
    for (const [partition, epoch] of epochs)
      request.writeInt32(partition).writeInt32(ANY_CURRENT_EPOCH).writeInt32(epoch);
    return request;
  },
  decode: whole((from) => {
    from.readInt32(); // throttle time
    return partitionsIn(from, () => {
      const [errorCode, partition] = [from.readInt16(), from.readInt32()];
      from.readInt32(); // the epoch that was found
      return { errorCode, partition, offset: from.readInt64().toString() };
    });
  }),
};

/** Metadata in the first version that gives the topic's id. Lengths are varints, and each struct ends in tagged fields. */
const topicIdentity: OwnRequest<Answers["TopicIdentity"]> = {
  version: 10,
  encode: ({ topic }: { topic: string }) =>
    new Encoder()
      .writeUVarInt(NO_TAGS) // of the header
      .writeUVarInt(1 + 1)
      .writeBuffer(Buffer.alloc(UUID_BYTES))
      .writeUVarIntString(topic)
      .writeUVarInt(NO_TAGS)
      .writeBoolean(false) // allow_auto_topic_creation
      .writeBoolean(false) // include_cluster_authorized_operations
      .writeBoolean(false) // include_topic_authorized_operations
      .writeUVarInt(NO_TAGS),
  decode: whole((from) => {
    const count = (): number => {
      const value = from.readUVarInt();
      if (value > from.buffer.length - from.offset + 1) throw new RangeError(NOT_KAFKA);
      return value;
    };
    const length = (): number => Math.max(0, count() - 1);
    const skipTags = (): void => {
      for (let left = count(); left > 0; left--) {
        from.readUVarInt();
        from.forward(count());
      }
    };
    skipTags();
    from.readInt32(); // throttle time
    for (let brokers = length(); brokers > 0; brokers--) {
      from.readInt32();
      from.readUVarIntString();
      from.readInt32();
      from.readUVarIntString();
      skipTags();
    }
    from.readUVarIntString(); // cluster id
    from.readInt32(); // controller
    if (length() !== 1) throw new Error("its answer does not describe the topic");
    const errorCode = from.readInt16();
    from.readUVarIntString();
    const id = from.buffer.subarray(from.offset, from.offset + UUID_BYTES);
    from.forward(UUID_BYTES + 1);
    const epochs = new Map<number, number>();
    for (let partitions = length(); partitions > 0; partitions--) {
      from.readInt16();
      const partition = from.readInt32();
      from.readInt32(); // leader
      epochs.set(partition, from.readInt32());
      for (let lists = 3; lists > 0; lists--) from.forward(4 * length());
      skipTags();
    }
    from.readInt32(); // authorized operations on the topic
    skipTags();
    from.readInt32(); // and on the cluster
    skipTags();
    return { errorCode, topicId: id.some((byte) => byte !== 0) ? id.toString("base64url") : null, epochs };
  }),
};

/** Metadata in the first version that says what is allowed. The answer ends in a bit for each operation on the cluster. */
const clusterRights: OwnRequest<Answers["ClusterRights"]> = {
  version: 8,
  encode: () =>
    new Encoder()
      .writeInt32(0) // topics
      .writeBoolean(false) // allow_auto_topic_creation
      .writeBoolean(true) // include_cluster_authorized_operations
      .writeBoolean(false), // include_topic_authorized_operations
  decode: (payload) => ({ mayDescribe: (payload.readInt32BE(payload.length - 4) & DESCRIBE_BIT) !== 0 }),
};

export const OWN_REQUESTS: { [Api in keyof Exchanges]?: OwnRequest<Exchanges[Api]> } = {
  ClusterRights: clusterRights,
  DescribeLogDirs: describeLogDirs,
  OffsetForLeaderEpoch: offsetForLeaderEpoch,
  TopicIdentity: topicIdentity,
};

/** The first version that tells of transactions. */
export const OLDEST_FETCH = 4;

/** Versions 4 to 11, with the records left in their batches until someone wants them. */
export function decodeFetch(payload: Buffer, version: number): Answers["Fetch"] {
  const from = new Decoder(payload);
  const offset = (): bigint => {
    from.forward(8);
    return payload.readBigInt64BE(from.offset - 8);
  };
  const partition = (): WireFetchPartition => {
    const [id, errorCode, highWatermark, lastStableOffset] = [from.readInt32(), from.readInt16(), offset(), offset()];
    if (version >= 5) offset(); // log start
    const abortedTransactions = from.readArray(() => ({ producerId: offset(), firstOffset: offset() }));
    if (version >= 11) from.readInt32(); // preferred replica
    const size = Math.max(0, from.readInt32());
    if (from.offset + size > payload.length) throw new Error(NOT_KAFKA);
    const batches = batchesIn(payload.subarray(from.offset, from.offset + size));
    from.forward(size);
    return { partition: id, errorCode, highWatermark, lastStableOffset, abortedTransactions, batches };
  };

  const throttleMs = from.readInt32();
  if (version >= 7) from.forward(2 + 4); // error code and id of a session, which is never asked for
  const partitions = partitionsIn(from, partition);
  // From version 8 it is the client that waits, and kafkajs does so for a field of this name.
  return { clientSideThrottleTime: version >= 8 ? throttleMs : 0, throttled: throttleMs > 0, partitions };
}
