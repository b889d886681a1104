export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Names, counts and times, and under `err` whatever was thrown. No secret, and no part of a record or a note. */
export interface LogFields {
  /** A fixed name to filter by, such as `run.end`. docs/deployment.md lists them. */
  event: string;
  [field: string]: unknown;
}

export type Log = Record<Exclude<LogLevel, "silent">, (fields: LogFields, message: string) => void>;
