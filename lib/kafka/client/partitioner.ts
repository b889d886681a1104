import { crc32 } from "node:zlib";
import kafkajs from "kafkajs";
import { distinct } from "@/lib/model/grouping";

/** Where Java's producer and librdkafka's each put a record with this key, by default. */
export function partitionsForKey(key: string, count: number): number[] {
  const partitionMetadata = Array.from({ length: count }, (_, partitionId) => ({
    ...{ partitionId, partitionErrorCode: 0, leader: 0 },
    ...{ replicas: [], isr: [] },
  }));
  const byMurmur = kafkajs.Partitioners.DefaultPartitioner()({
    topic: "",
    partitionMetadata,
    message: { key, value: null },
  });
  return distinct([byMurmur, crc32(key) % count]);
}
