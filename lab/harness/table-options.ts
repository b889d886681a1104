/** A table as ClickHouse makes it by default: it remembers no tokens, so it writes a repeated batch again. */
export const NO_DEDUPLICATION = "ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id";

/** The Replicated form of an engine clause. It remembers as many tokens as the plain one would. */
export function replicating(engine: string, keeperPath: string): string {
  const replicated = engine.replace(
    /ENGINE = (\w*MergeTree)(?:\((.*?)\))?/,
    (_, name: string, own = "") =>
      `ENGINE = Replicated${name}('${keeperPath}', '{replica}'${own ? `, ${String(own)}` : ""})`,
  );
  if (engine.includes("non_replicated_")) return replicated.replace("non_replicated_", "replicated_");
  return `${replicated}${engine.includes("SETTINGS") ? "," : " SETTINGS"} replicated_deduplication_window = 0`;
}

/** The connector key that adds a setting to every insert, beside the one that the orders' times need. */
export function insertSetting(setting: string): Record<string, string> {
  return { clickhouseSettings: `date_time_input_format=best_effort,${setting}` };
}
