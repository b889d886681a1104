// All that the diagnosis reads from an error's text. Masking keeps these intact, so a new test of it belongs here.

/** These come back with the same records, unlike a timeout or a refused login. */
export const BAD_RECORD =
  /Cannot (parse|read|convert|insert NULL)|CANNOT_PARSE|INCORRECT_DATA|TYPE_MISMATCH|VIOLATED_CONSTRAINT|Constraint .* is violated|JsonParse|Serialization|schema validation|No converter/i;

/** The sink's own refusals, where a batch does not fit the offsets that it remembers. */
export const STATE_CONFLICT = /State (MISMATCH|CONTAINS)|ERROR State/;

/** All that the sink says when it cannot start. */
export const SINK_NOT_CONNECTED = /Connection to ClickHouse is not active/;

/** Ends a masked error, and stands for its kind and its exact wording. */
export const maskedCauseTag = (kind: number, wording: number): string => `[masked error ${kind}.${wording}]`;

/** Two messages are of one kind when they differ only in the values and positions that they quote. */
export function kindOfCause(cause: string): string {
  const masked = /(\[masked error \d+)\.\d+\]$/.exec(cause)?.[1];
  if (masked) return masked;
  const code = /^Code: \d+/.exec(cause)?.[0];
  const column = /value of key (\S+?)\)/.exec(cause)?.[1];
  if (code) return `${code} ${column ?? ""}`;
  return cause.replace(/'[^']*'|"[^"]*"|\[[^\]]*\]|\d+/g, "_");
}

// The sink retries these for ever, whatever its tolerance, so a batch that failed with one is still on its way.
export const RETRIED_ERRORS: ReadonlySet<number> = new Set([
  3, 107, 159, 164, 202, 203, 209, 210, 241, 242, 252, 285, 319, 425, 999,
]);
