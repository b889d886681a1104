import { wholeMatch } from "@/lib/kafka/topic/java-regex";
import type { ConnectApi } from "@/lib/model/connections";
import type { Target } from "@/lib/model/facts";
import type { ConnectorSettings, DebeziumHandling, RecordFilter } from "@/lib/model/facts/connector";
import type { Subscription } from "@/lib/model/facts/kafka";
import { dotted, type TableName } from "@/lib/model/facts/table";
import { distinct } from "@/lib/model/grouping";

const UNWRAP = "io.debezium.transforms.ExtractNewRecordState";

/** The sink's `debeziumCDCEnabled`. */
export const UNWRAPPED_BY_SINK: DebeziumHandling = { by: "sink", deletesMakeRows: true, added: [] };

/** Where a field of `add.fields` is, if it does not say. */
function pathOf(field: string): string[] {
  if (field.includes(".")) return field.split(".");
  if (/^(op|ts_[mun]s)$/.test(field)) return [field];
  return [/^(id|total_order|data_collection_order)$/.test(field) ? "transaction" : "source", field];
}

/** What an ExtractNewRecordState does, from its options. Null where it sends rows to other tables by their content. */
function unwrapOf(option: (key: string) => string | undefined): DebeziumHandling | null {
  if (option("route.by.field")?.trim()) return null;
  // The second is the name in older versions of Debezium. In every mode but these, a delete is dropped or left with no value.
  const mode = option("delete.tombstone.handling.mode") ?? option("delete.handling.mode") ?? "";
  const prefix = option("add.fields.prefix") ?? "__";
  const added = (option("add.fields") ?? "").split(",").flatMap((entry) => {
    const [field = "", renamed] = entry.split(":").map((part) => part.trim());
    return field === "" ? [] : [{ name: prefix + (renamed ?? field.replace(".", "_")), path: pathOf(field) }];
  });
  return { by: "transform", deletesMakeRows: mode.trim().toLowerCase().startsWith("rewrite"), added };
}

export type ConnectorConfig = Record<string, string>;

const KAFKA_TRANSFORMS = "org.apache.kafka.connect.transforms.";
// Connect's own transforms keep a record on its way to the table, but for Filter and those that route by record. So do these others.
const KEEPS_RECORDS =
  /^org\.apache\.kafka\.connect\.transforms\.(?!Filter$|TimestampRouter$)|\.(KeyToValue|TopicRegexRouter)\b/;
// Confluent Cloud offers the second in place of the first.
const ROUTERS = [`${KAFKA_TRANSFORMS}RegexRouter`, "io.confluent.connect.cloud.transforms.TopicRegexRouter"];

const isOn = (value?: string): boolean => value?.trim().toLowerCase() === "true";
const listOf = (value = ""): string[] =>
  value
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
const textOf = (value?: string): string | null => (value?.trim() ? value.trim() : null);

function pairsOf(value?: string): Record<string, string> {
  const pairs = listOf(value).map((pair) => pair.split("=").map((side) => side.trim()));
  return Object.fromEntries(pairs.filter((pair): pair is [string, string] => pair.length === 2));
}

/** The one topic that the connector reads, or else its several. */
export function topicsOf(config: ConnectorConfig): { topic?: string; subscription?: Subscription } {
  if (starredOutKeys(config).some((key) => key.startsWith("topics"))) return {};
  const [names, pattern] = [distinct(listOf(config.topics)), textOf(config["topics.regex"])];
  if (pattern !== null) return { subscription: { pattern } };
  return names.length > 1 ? { subscription: { names } } : { topic: names[0] };
}

export function readsTopic(config: ConnectorConfig, topic: string): boolean {
  const pattern = textOf(config["topics.regex"]);
  return pattern === null ? listOf(config.topics).includes(topic) : (wholeMatch(pattern)?.test(topic) ?? true);
}

/** Null where the predicate is of a kind that cannot be evaluated here, and false where it never holds. */
function predicateOf(config: ConnectorConfig, transform: string, topic: string): RecordFilter | false | null {
  const name = textOf(config[`transforms.${transform}.predicate`]);
  if (name === null) return { test: "always", negate: false };
  const negate = isOn(config[`transforms.${transform}.negate`]);
  const option = (key: string): string | undefined => config[`predicates.${name}.${key}`];
  switch (option("type")?.trim().replace(`${KAFKA_TRANSFORMS}predicates.`, "")) {
    case "RecordIsTombstone":
      return { test: "tombstone", negate };
    case "HasHeaderKey":
      return { test: "header", name: option("name") ?? "", negate };
    case "TopicNameMatches": {
      const matches = wholeMatch(option("pattern"))?.test(topic);
      return matches === undefined ? null : matches !== negate && { test: "always", negate: false };
    }
    default:
      return null;
  }
}

/** Whether a router keeps all that can differ between two names. A lone dot is taken to stand for a dot. */
function keepsNamesApart(regex: string, replacement: string): boolean {
  const groups = regex.match(/\((?!\?)[^()]*\)/g) ?? [];
  const fixed = groups.reduce((rest, group) => rest.replace(group, ""), regex);
  const keepsGroups = groups.every((_, index) => replacement.includes(`$${index + 1}`));
  return replacement.includes("$0") || (keepsGroups && /^\^?([\w.-]|\\[.-])*\$?$/.test(fixed));
}

/** Follows a record of the topic through the transforms: what may drop it, and what its topic is called after. */
function traceTransforms(
  config: ConnectorConfig,
  topic: string,
): Pick<ConnectorSettings, "filters" | "opaqueTransforms" | "debezium"> & { routed: string; mergesNames: boolean } {
  const filters: RecordFilter[] = [];
  const opaqueTransforms: string[] = [];
  let routed = topic;
  let [headersChanged, mergesNames] = [false, false];
  let unwrap: ConnectorSettings["debezium"];
  for (const name of listOf(config.transforms)) {
    const type = config[`transforms.${name}.type`]?.trim() ?? "";
    const applies = predicateOf(config, name, routed);
    if (applies === false) continue;
    // One that spares only tombstones still takes every event.
    const takesAll = applies?.test === "always" || (applies?.test === "tombstone" && applies.negate);
    const unwraps = type === UNWRAP && takesAll ? unwrapOf((key) => config[`transforms.${name}.${key}`]) : null;
    if (unwraps) unwrap ??= unwraps;
    else if (type === `${KAFKA_TRANSFORMS}Filter` && applies && !(applies.test === "header" && headersChanged))
      filters.push(applies);
    else if (!KEEPS_RECORDS.test(type) || (ROUTERS.includes(type) && !takesAll)) opaqueTransforms.push(name);
    headersChanged ||= type.includes("Header");
    const pattern = ROUTERS.includes(type) ? wholeMatch(config[`transforms.${name}.regex`]) : null;
    const replacement = config[`transforms.${name}.replacement`] ?? "";
    if (pattern) routed = routed.replace(pattern, replacement.replaceAll("$0", "$$&"));
    if (pattern) mergesNames ||= !keepsNamesApart(config[`transforms.${name}.regex`] ?? "", replacement);
  }
  const debezium = unwrap ?? (isOn(config.debeziumCDCEnabled) ? UNWRAPPED_BY_SINK : undefined);
  return { filters, opaqueTransforms, debezium, routed, mergesNames };
}

/** What the transforms make of a value's fields. */
function fieldsAfter(config: ConnectorConfig): Pick<ConnectorSettings, "hoistedAs" | "inserted" | "reshapes"> {
  const found: ReturnType<typeof fieldsAfter> = {};
  for (const name of listOf(config.transforms)) {
    // InsertField takes a mark after the name, for whether the field is required.
    const option = (key: string): string | undefined =>
      config[`transforms.${name}.${key}`]?.trim().replace(/[!?]$/, "");
    const type = option("type")?.replace(KAFKA_TRANSFORMS, "") ?? "";
    const takesAll = !option("predicate");
    if (takesAll && type === "HoistField$Value" && !found.inserted && !found.hoistedAs)
      found.hoistedAs = option("field");
    else if (takesAll && type === "InsertField$Value") {
      const named = (["topic", "partition", "offset"] as const).flatMap((what) => {
        const field = option(`${what}.field`);
        return field ? [[what, field] as const] : [];
      });
      found.inserted = { ...found.inserted, ...Object.fromEntries(named) };
      if (option("static.field") ?? option("timestamp.field")) found.reshapes = true;
    } else if (!/^Filter$|Router$|Headers?$|\$Key$/.test(type) && type !== UNWRAP) found.reshapes = true;
  }
  return found;
}

/** The table that the sink inserts a topic's records into, and the name that its tokens give the topic. */
export function destinationOf(config: ConnectorConfig, topic: string): { table: TableName; tokenTopic: string } {
  const { routed } = traceTransforms(config, topic);
  const separator = isOn(config.enableDbTopicSplit) ? config.dbTopicSplitChar : undefined;
  const parts = separator ? routed.split(separator) : [];
  const [database = textOf(config.database) ?? "default", tokenTopic = routed] = parts.length === 2 ? parts : [];
  const tables = pairsOf(config.topic2TableMap);
  return {
    table: { database, table: Object.hasOwn(tables, tokenTopic) ? (tables[tokenTopic] ?? "") : tokenTopic },
    tokenTopic,
  };
}

function namesakesOf(config: ConnectorConfig, topic: string): string[] | null {
  const { tokenTopic } = destinationOf(config, topic);
  if (textOf(config["topics.regex"]) !== null) {
    const { routed, mergesNames } = traceTransforms(config, topic);
    return tokenTopic === topic || (tokenTopic === routed && !mergesNames) ? [] : null;
  }
  return listOf(config.topics).filter(
    (other) => other !== topic && destinationOf(config, other).tokenTopic === tokenTopic,
  );
}

function sharersOf(config: ConnectorConfig, topic: string): Pick<ConnectorSettings, "sharers"> {
  if (namesakesOf(config, topic) === null) return { sharers: topicsOf(config).subscription };
  const tableOf = (name: string): string => dotted(destinationOf(config, name).table);
  const names = distinct([...listOf(config.topics), ...Object.keys(pairsOf(config.topic2TableMap))]).filter(
    (one) => one !== topic && readsTopic(config, one) && tableOf(one) === tableOf(topic),
  );
  return names.length > 0 ? { sharers: { names } } : {};
}

export function settingsOf(config: ConnectorConfig, connector: string, topic: string): ConnectorSettings {
  const { filters, opaqueTransforms, debezium } = traceTransforms(config, topic);
  const clickhouseSettings = pairsOf(config.clickhouseSettings);
  const exactlyOnce = isOn(config.exactlyOnce);
  const isolation = config["consumer.override.isolation.level"]?.trim().toLowerCase();
  const fixedToken = "insert_deduplication_token" in clickhouseSettings;
  const setting = (name: string): string => clickhouseSettings[name] ?? "0";
  // ClickHouse also takes true and false, in any case.
  const isOff = (name: string, byDefault = "0"): boolean => /^(0+|false)$/i.test(clickhouseSettings[name] ?? byDefault);
  return {
    toleratesErrors: config["errors.tolerance"]?.trim().toLowerCase() === "all",
    dlq: textOf(config["errors.deadletterqueue.topic.name"]),
    dlqHeaders: isOn(config["errors.deadletterqueue.context.headers.enable"]),
    group: textOf(config["consumer.override.group.id"]) ?? `connect-${connector}`,
    exactlyOnce,
    sendsTokens: (exactlyOnce || !isOn(config.ignorePartitionsWhenBatching)) && !fixedToken,
    fixedToken,
    logsErrors: isOn(config["errors.log.enable"]),
    clientV2: (textOf(config.client_version) ?? "V1") !== "V1",
    namesakes: namesakesOf(config, topic),
    ...sharersOf(config, topic),
    splitsDatabase: isOn(config.enableDbTopicSplit),
    skipsMissingTable: isOn(config.suppressTableExistenceException),
    skipsStateMismatch: isOn(config.tolerateStateMismatch),
    isolation: isolation === "read_committed" || isolation === "read_uncommitted" ? isolation : null,
    filters,
    opaqueTransforms,
    ...(debezium && { debezium }),
    ...fieldsAfter(config),
    insertsText: /^(csv|tsv)$/i.test(config.insertFormat?.trim() ?? ""),
    integerKeys: /\.(Short|Integer|Long)Converter$/.test(config["key.converter"]?.trim() ?? ""),
    insertsAsync: !isOff("async_insert"),
    waitsForAsync: !isOff("wait_for_async_insert", "1"),
    allowsBadRows:
      Number(setting("input_format_allow_errors_num")) + Number(setting("input_format_allow_errors_ratio")) > 0,
    ignoresViewErrors: !isOff("materialized_views_ignore_errors"),
  };
}

const SINK_CLASS = /^(?:[\w.]+\.)?ClickHouseSink(?:Connector)?$/;
// The keys that decide where records go, and whether any may be dropped.
const DECIDING_KEY =
  /^(topics(\.regex)?|database|topic2TableMap|clickhouseSettings|exactlyOnce|errors\.(tolerance|deadletterqueue\.topic\.name)|consumer\.override\.group\.id|(transforms|predicates)(\.[^.]+\.(type|predicate|negate|regex|pattern|name))?)$/;

type Names = Required<Pick<Target, "group" | "dlq" | "guessed">>;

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
