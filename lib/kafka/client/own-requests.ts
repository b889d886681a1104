import Decoder from "kafkajs/src/protocol/decoder.js";
import Encoder from "kafkajs/src/protocol/encoder.js";
import { NOT_KAFKA } from "./patches";
import type { Answers, Exchanges } from "./protocol";

// The reads that kafkajs lacks, each in one version, from the message definitions in Kafka's source.

export interface OwnRequest<Answer> {
  version: number;
  encode: (args: never) => Encoder;
  decode: (payload: Buffer) => Answer;
}

const ORDINARY_CONSUMER = -1;
const ANY_CURRENT_EPOCH = -1;
const UUID_BYTES = 16;

/** kafkajs reads past the end without a word, and gives zeros there. An answer must end just where its last field does. */
const whole =
  <Answer>(read: (from: Decoder, payload: Buffer) => Answer) =>
  (payload: Buffer): Answer => {
    const from = new Decoder(payload);
    const answer = read(from, payload);
    if (from.offset !== payload.length) throw new RangeError(NOT_KAFKA);
    return answer;
  };

const describeLogDirs: OwnRequest<Answers["DescribeLogDirs"]> = {
  version: 1,
  encode: ({ topic, partitions }: { topic: string; partitions: number[] }) =>
    new Encoder().writeInt32(1).writeString(topic).writeArray(partitions, "int32"),
  decode: whole((from) => {
    from.readInt32(); // throttle time
    const replica = (): number => {
      const partition = from.readInt32();
      from.forward(8 + 8 + 1); // size, lag, whether it is a future replica
      return partition;
    };
    const replicasOfTopic = (): number[] => {
      from.readString();
      return from.readArray(replica);
    };
    return from.readArray(() => ({
      errorCode: from.readInt16(),
      dir: from.readString() ?? "",
      partitions: from.readArray(replicasOfTopic).flat(),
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
    const end = (): Answers["OffsetForLeaderEpoch"][number] => {
      const [errorCode, partition] = [from.readInt16(), from.readInt32()];
      from.readInt32(); // the epoch that was found
      return { errorCode, partition, offset: from.readInt64().toString() };
    };
    const endsOfTopic = (): Answers["OffsetForLeaderEpoch"] => {
      from.readString();
      return from.readArray(end);
    };
    return from.readArray(endsOfTopic).flat();
  }),
};

/** Metadata in the first version that gives the topic's id. Lengths are varints, and each struct ends in tagged fields. */
const topicIdentity: OwnRequest<Answers["TopicIdentity"]> = {
  version: 10,
  encode: ({ topic }: { topic: string }) => {
    const name = Buffer.from(topic);
    const noTags = 0;
    return new Encoder()
      .writeUVarInt(noTags) // of the header
      .writeUVarInt(1 + 1)
      .writeBuffer(Buffer.alloc(UUID_BYTES))
      .writeUVarInt(name.length + 1)
      .writeBuffer(name)
      .writeUVarInt(noTags)
      .writeBoolean(false) // allow_auto_topic_creation
      .writeBoolean(false) // include_cluster_authorized_operations
      .writeBoolean(false) // include_topic_authorized_operations
      .writeUVarInt(noTags);
  },
  decode: whole((from, payload) => {
    const count = (): number => {
      const value = from.readUVarInt();
      if (value > payload.length - from.offset + 1) throw new RangeError(NOT_KAFKA);
      return value;
    };
    const length = (): number => Math.max(0, count() - 1);
    const skipText = (): void => {
      from.forward(length());
    };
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
      skipText();
      from.readInt32();
      skipText();
      skipTags();
    }
    skipText(); // cluster id
    from.readInt32(); // controller
    if (length() !== 1) throw new Error("its answer does not describe the topic");
    const errorCode = from.readInt16();
    skipText();
    const id = payload.subarray(from.offset, from.offset + UUID_BYTES);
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

const DESCRIBE_BIT = 1 << 8;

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
