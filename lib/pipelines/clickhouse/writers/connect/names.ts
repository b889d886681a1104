import type { ConnectApi } from "@/lib/model/connections";
import type { ConnectorConfig } from "./settings";

const SINK_CLASS = /^(?:[\w.]+\.)?ClickHouseSink(?:Connector)?$/;
// The keys that decide where records go, and whether any may be dropped.
const DECIDING_KEY =
  /^(topics(\.regex)?|database|topic2TableMap|clickhouseSettings|exactlyOnce|errors\.(tolerance|deadletterqueue\.topic\.name)|consumer\.override\.group\.id|(transforms|predicates)(\.[^.]+\.(type|predicate|negate|regex|pattern|name))?)$/;

export interface Names {
  group: string | null;
  dlq: string | null;
  /** The names that follow from a cloud's habits alone. Kafka has to bear them out before anything rests on them. */
  guessed: ("group" | "dlq")[];
}

export const isClickHouseSink = (config: ConnectorConfig): boolean =>
  SINK_CLASS.test(config["connector.class"]?.trim() ?? "");

const isStarredOut = (value: string): boolean => /^\*{3,}$/.test(value.trim());

/** The clouds put stars in place of a value that they take for a secret. */
export function starredOutKeys(config: ConnectorConfig): string[] {
  return Object.entries(config).flatMap(([key, value]) => (DECIDING_KEY.test(key) && isStarredOut(value) ? [key] : []));
}

/** A connector's group and dead-letter topic. `config` is null where it could not be read. */
export function namesOf(
  api: ConnectApi,
  { name, id, config }: { name: string; id: string | null; config: ConnectorConfig | null },
): Names {
  const given = (key: string): string | null => {
    const value = config?.[key]?.trim() ?? "";
    return value === "" || isStarredOut(value) ? null : value;
  };
  const [group, dlq] = [given("consumer.override.group.id"), given("errors.deadletterqueue.topic.name")];
  const guessed: Names["guessed"] = group === null && api !== "connect" ? ["group"] : [];
  if (api !== "confluent") return { group: group ?? `connect-${name}`, dlq, guessed };

  // Confluent Cloud runs a connector under its id, and gives most sinks a dead-letter topic without being asked.
  const named = dlq !== null && !dlq.includes("${");
  return {
    group: group ?? (id === null ? null : `connect-${id}`),
    dlq: (dlq ?? "dlq-${connector}").replaceAll("${connector}", id ?? name),
    guessed: named ? guessed : [...guessed, "dlq"],
  };
}
