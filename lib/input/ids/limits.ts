import { InputError } from "../errors";

export const MAX_IDS = 100_000;
/** Room for the most ids in an export that has other columns too. */
export const MAX_ID_BYTES = 32 * 1024 * 1024;
export const MAX_ID_LENGTH = 1024;
/** Above `MAX_IDS`, since repeats count once. It stops the reading of a huge file early. */
export const MAX_ROWS = 3 * MAX_IDS;

export function tooManyRows(): InputError {
  return new InputError("There are more than 100,000 ids. Split them by time into several runs, or give a count.");
}
