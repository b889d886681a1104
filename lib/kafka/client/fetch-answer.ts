import Decoder from "kafkajs/src/protocol/decoder.js";
import type { Answers, WireFetchPartition } from "./protocol";
import { batchesIn } from "./record-batch";

/** The first version that tells of transactions. */
export const OLDEST_FETCH = 4;

/** Versions 4 to 11, with the records left in their batches until someone wants them. */
export function decodeFetch(payload: Buffer, version: number): Answers["Fetch"] {
  const from = new Decoder(payload);
  const offset = (): bigint => {
    from.forward(8);
    return payload.readBigInt64BE(from.offset - 8);
  };
  const list = <T>(item: () => T): T[] => {
    const items: T[] = [];
    for (let left = from.readInt32(); left > 0; left--) items.push(item());
    return items;
  };
  const partition = (): WireFetchPartition => {
    const [id, errorCode, highWatermark, lastStableOffset] = [from.readInt32(), from.readInt16(), offset(), offset()];
    if (version >= 5) offset(); // log start
    const abortedTransactions = list(() => ({ producerId: offset(), firstOffset: offset() }));
    if (version >= 11) from.readInt32(); // preferred replica
    const size = Math.max(0, from.readInt32());
    if (from.offset + size > payload.length) throw new Error("the answer is not Kafka's protocol");
    const batches = batchesIn(payload.subarray(from.offset, from.offset + size));
    from.forward(size);
    return { partition: id, errorCode, highWatermark, lastStableOffset, abortedTransactions, batches };
  };

  const throttleMs = from.readInt32();
  if (version >= 7) from.forward(2 + 4); // error code and id of a session, which is never asked for
  const partitions = list(() => {
    from.readString();
    return list(partition);
  }).flat();
  // From version 8 it is the client that waits, and kafkajs does so for a field of this name.
  return { clientSideThrottleTime: version >= 8 ? throttleMs : 0, throttled: throttleMs > 0, partitions };
}
