export const MAX_IDS = 100_000;
/** Room for the most ids in an export that has other columns too. */
export const MAX_ID_BYTES = 32 * 1024 * 1024;
export const MAX_ID_LENGTH = 1024;
