import { getHeapStatistics } from "node:v8";
import { Semaphore } from "async-mutex";
import { untilAborted } from "@/lib/core/evidence/recorder";
import type { Limits } from "@/lib/model/pipeline";

const BYTES_PER_RECORD = 4000;
const BYTES_FOR_THE_REST = 140e6;

export const RECORDS_IN_HEAP: number = Math.max(
  1000,
  Math.floor((getHeapStatistics().heap_size_limit - BYTES_FOR_THE_REST) / BYTES_PER_RECORD / 1000) * 1000,
);

/** A run that would outgrow its process stops short, and leaves the rest unknown. */
export const withinHeap = (limits: Limits): Limits => ({
  ...limits,
  maxRecords: Math.min(limits.maxRecords, RECORDS_IN_HEAP),
});

/** A small window's ids can lead to many more rows and records. As much is kept free, so that no large run holds the small up. */
const LEAST_SHARE = Math.min(25_000, RECORDS_IN_HEAP / 4);
const room = new Semaphore(RECORDS_IN_HEAP);

/** Checks share a process, and so do a run's topics. Each waits until the heap has room for the records that it may hold. */
export async function withRoomFor<T>(records: number, signal: AbortSignal, hold: () => Promise<T>): Promise<T> {
  const share = Math.max(LEAST_SHARE, Math.min(records, RECORDS_IN_HEAP - LEAST_SHARE));
  const turn = room.acquire(share, -share);
  try {
    await untilAborted(turn, signal);
    return await hold();
  } finally {
    void turn.then(([, release]) => {
      release();
    });
  }
}
