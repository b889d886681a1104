import { InputError } from "../errors";

export const MAX_IDS = 100_000;
/** Room for the most ids in an export that has other columns too. */
export const MAX_ID_BYTES = 32 * 1024 * 1024;
export const MAX_ID_LENGTH = 1024;
/** Above `MAX_IDS`, since repeats count once. It stops the reading of a huge file early. */
export const MAX_ROWS = 3 * MAX_IDS;
/** Cells or JSON values, of every column. Each takes memory, however short it is. */
export const MAX_VALUES = 2_500_000;

export function tooManyValues(): InputError {
  return new InputError("There are more than 2.5 million values in this. Export only the id column.");
}

/** Refuses text that would be split or cleaned into too many pieces, before it is. */
export function checkPieces(text: string): void {
  const divider = /\r\n?|[\n,;\t|\uFEFF\u200B\u200E\u200F]/g;
  for (let pieces = 0; divider.test(text); pieces++) if (pieces >= MAX_VALUES) throw tooManyValues();
}

export function tooManyRows(): InputError {
  return new InputError("There are more than 100,000 ids. Split them by time into several runs, or give a count.");
}
