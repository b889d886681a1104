export { MAX_ID_BYTES, MAX_IDS } from "@/lib/input/ids/limits";

/** Each run holds its window's records in memory, and all of them share one event loop. */
export const MAX_ACTIVE_RUNS = 4;
