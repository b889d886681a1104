import type { Edges } from "@/lib/model/scope";
import { InputError } from "./errors";

const RANGE = /^(\d{1,9}):(\d{1,19})-(\d{1,19})$/;

/** Offsets of the pipeline's topic that a window must take in, as in `0:5-7,2:40-52`. */
export function parseOffsets(text: string): Edges {
  const partitions = text.split(",").map((part) => {
    const [, partition, first = "", last = ""] = RANGE.exec(part.trim()) ?? [];
    if (partition === undefined || BigInt(first) > BigInt(last)) {
      throw new InputError("Give each partition with its first and last offset, as in 0:5-7,2:40-52.");
    }
    return { partition: Number(partition), epoch: null, first, next: String(BigInt(last) + 1n) };
  });
  if (new Set(partitions.map(({ partition }) => partition)).size < partitions.length) {
    throw new InputError("Give each partition once, from its first offset to its last.");
  }
  return { topic: null, clusterId: null, topicId: null, partitions };
}
