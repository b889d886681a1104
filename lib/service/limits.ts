export { MAX_ID_BYTES, MAX_IDS } from "@/lib/input/ids/limits";

/** Each run holds its window's records in memory, in a process of its own. */
export const MAX_ACTIVE_RUNS = 4;
