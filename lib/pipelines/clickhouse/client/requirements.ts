import { PlainError } from "@/lib/core/evidence/source-error";
import { listed } from "@/lib/wording/count";
import { spelled } from "./grants";
import { sql, type Sql } from "./sql";

const OLDEST = "23.8";

/** Whether a server's `version()` is of this release, such as "24.10", or a later one. */
export function isAtLeast(version: string, release: string): boolean {
  return version.localeCompare(release, "en", { numeric: true }) >= 0;
}

export const isSupported = (version: string): boolean => isAtLeast(version, OLDEST);

/** `version` is null for a server that is too old even to answer the question. */
export function tooOld(version: string | null): PlainError {
  const server = version === null ? "This ClickHouse is older" : `This ClickHouse is ${version}`;
  return new PlainError(
    `Rowtrace needs ClickHouse ${OLDEST} or later. ${server}.`,
    `Upgrade it to ${OLDEST} or later.`,
  );
}

// A profile can turn a limit into a short answer with no error, and a short ledger looks like a loss.
const LIMITS_BY_MODE: Record<string, string[]> = {
  read_overflow_mode: ["max_rows_to_read", "max_bytes_to_read"],
  read_overflow_mode_leaf: ["max_rows_to_read_leaf", "max_bytes_to_read_leaf"],
  result_overflow_mode: ["max_result_rows", "max_result_bytes"],
  timeout_overflow_mode: ["max_execution_time"],
  timeout_overflow_mode_leaf: ["max_execution_time_leaf"],
  group_by_overflow_mode: ["max_rows_to_group_by"],
  sort_overflow_mode: ["max_rows_to_sort", "max_bytes_to_sort"],
  distinct_overflow_mode: ["max_rows_in_distinct", "max_bytes_in_distinct"],
  set_overflow_mode: ["max_rows_in_set", "max_bytes_in_set"],
  join_overflow_mode: ["max_rows_in_join", "max_bytes_in_join"],
  transfer_overflow_mode: ["max_rows_to_transfer", "max_bytes_to_transfer"],
};

/** The names of the user's limits that are set, and of its modes that do not throw, with spaces between. */
export const LOOSE_SETTINGS: Sql = sql`
  (SELECT arrayStringConcat(arraySort(groupArray(name)), ' ') FROM system.settings
    WHERE changed AND value NOT IN ('0', 'throw') AND match(name, 'overflow_mode|^max_(rows|bytes|result|execution)_'))`;

export function modesThatCutShort(looseSettings: string): string[] {
  const loose = new Set(looseSettings.split(" "));
  return Object.entries(LIMITS_BY_MODE)
    .filter(([mode, limits]) => loose.has(mode) && limits.some((limit) => loose.has(limit)))
    .map(([mode]) => mode);
}

export function cannotBeTrusted(modes: string[], username: string): PlainError {
  const named = listed(modes.map((mode) => `\`${mode}\``));
  return new PlainError(
    `With this user's ${named}, a query that reaches a limit gives part of its answer and no error, and the user may not change that.`,
    `Set ${named} to \`throw\` in the settings of the ClickHouse user ${spelled(username)}, or give it \`readonly = 2\`.`,
  );
}
