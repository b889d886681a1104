import type { KafkaTable } from "@/lib/model/facts/route";
import type { Definition } from "../../client/definitions";
import { split } from "../../route/view-query";

const POSITIONS = ["kafka_broker_list", "kafka_topic_list", "kafka_group_name", "kafka_format"];

const textIn = (literal: string): string => literal.replace(/^'(.*)'$/s, "$1").replace(/\\(.)/g, "$1");

/** The engine takes its first settings as arguments too, or from a named collection, which hides them. */
export function kafkaTableOf({
  database,
  table,
  engineFull,
}: Pick<Definition, "database" | "table" | "engineFull">): KafkaTable {
  const [head = "", rest = ""] = split(engineFull, "SETTINGS");
  const given = [...split(/^Kafka\((.*)\)$/s.exec(head)?.[1] ?? "", ","), ...split(rest, ",")];
  const settings = new Map(
    given.flatMap((item, index): [string, string][] => {
      const [name = "", value] = split(item, "=");
      return value === undefined
        ? name.startsWith("'")
          ? [[POSITIONS[index] ?? "", textIn(name)]]
          : []
        : [[name, textIn(value)]];
    }),
  );
  // Other macros are each server's own.
  const expanded = (name: string): string | undefined =>
    settings.get(name)?.replace(/\{(database|table)\}/g, (_, macro) => (macro === "table" ? table : database));
  return {
    name: { database, table },
    topics:
      expanded("kafka_topic_list")
        ?.split(",")
        .map((topic) => topic.trim()) ?? null,
    group: expanded("kafka_group_name") ?? null,
    format: settings.get("kafka_format") ?? null,
    errorMode: settings.get("kafka_handle_error_mode")?.toLowerCase() ?? "default",
    skipsBroken: Number(settings.get("kafka_skip_broken_messages") ?? 0) > 0,
  };
}

/** A macro in braces can stand for anything. */
function fits(pattern: string, name: string): boolean {
  const [first = "", ...others] = pattern.split(/\{\w+\}/);
  return others.length === 0 ? pattern === name : name.startsWith(first) && name.endsWith(others.at(-1) ?? "");
}

/** A topic that starts with ^ is a pattern, and any topic is taken to match it. */
export const consumes = ({ topics, group: own }: KafkaTable, topic: string, group: string): boolean =>
  (own === null || fits(own, group)) && (topics?.some((one) => one.startsWith("^") || fits(one, topic)) ?? true);

/** Its topics as one of Kafka's own patterns, which match a whole name. */
export const patternOf = (topics: string[]): string =>
  topics
    .map((topic) =>
      topic.startsWith("^")
        ? `${topic.slice(1).replace(/\$$/, "")}${topic.endsWith("$") ? "" : ".*"}`
        : topic.replaceAll(".", "\\."),
    )
    .join("|");
