/** A table as ClickHouse makes it by default: it remembers no tokens, so it writes a repeated batch again. */
export const NO_DEDUPLICATION = "ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id";

/** The connector key that adds a setting to every insert, beside the one that the orders' times need. */
export function insertSetting(setting: string): Record<string, string> {
  return { clickhouseSettings: `date_time_input_format=best_effort,${setting}` };
}
