import { namesMatching } from "@/lib/kafka/topic/java-regex";
import type { ConnectApi } from "@/lib/model/connections";
import type { KafkaTable } from "@/lib/model/facts/route";
import { dotted } from "@/lib/model/facts/table";
import { distinct } from "@/lib/model/grouping";
import { pipelineIdFrom } from "@/lib/model/pipeline";
import type { ListedConnector } from "@/lib/pipelines/clickhouse/writers/connect/client/api";
import {
  destinationOf,
  isClickHouseSink,
  namesOf,
  starredOutKeys,
  type ConnectorConfig,
} from "@/lib/pipelines/clickhouse/writers/connect/settings";
import { patternOf } from "@/lib/pipelines/clickhouse/writers/kafka-engine/settings";
import { listed, plural } from "@/lib/wording/count";
import type { PipelineDraft } from "./render";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/;
const PLAIN_ADDRESS = /^[\w.:[\]-]{1,260}$/;

export type Planned = Pick<
  PipelineDraft,
  "id" | "connector" | "topic" | "table" | "group" | "dlq" | "guessed" | "follows"
> & {
  /** Where the connector writes, if its config does not name the connection's own address. */
  otherAddress: string | null;
};

interface Known {
  /** Null where there is no Connect. */
  api: ConnectApi | null;
  kafkaTables: KafkaTable[];
  clickhouseUrl: string;
  topics: string[];
  /** The connectors that were asked for by name. */
  named: string[];
}

interface Plan {
  planned: Omit<Planned, "id">[];
  notes: string[];
}

function otherAddressOf(config: ConnectorConfig, clickhouseUrl: string): string | null {
  const url = new URL(clickhouseUrl);
  // 8443 is the connector's default.
  const [host, port] = [config.hostname?.trim().toLowerCase() ?? "", config.port?.trim() || "8443"];
  const sameHost = host === url.hostname || (LOOPBACK.test(host) && LOOPBACK.test(url.hostname));
  if (sameHost && port === (url.port || (url.protocol === "https:" ? "443" : "80"))) return null;
  // Anything else could be an address with credentials in it.
  return PLAIN_ADDRESS.test(host) && /^\d+$/.test(port)
    ? `${host}:${port}`
    : "an address that its config does not show";
}

function planConnector({ name, id, config, problem }: ListedConnector, api: ConnectApi, known: Known): Plan {
  const leftOut = (why: string) => ({ planned: [], notes: [`${name} is left out: ${why}`] });
  if (!config) return leftOut(`its config could not be read. ${problem ?? ""}`);
  const starred = starredOutKeys(config);
  if (starred.length > 0) return leftOut(`its config came with stars in place of ${listed(starred)}.`);
  const names = namesOf(api, { name, id, config });
  const { topics, notes } = topicsReadBy(name, config, names.dlq, known.topics);
  const otherAddress = known.named.includes(name) ? null : otherAddressOf(config, known.clickhouseUrl);
  const planned = topics.map((topic) => ({
    connector: name,
    topic,
    table: destinationOf(config, topic).table,
    ...names,
    otherAddress,
  }));
  return asOne(name, planned, notes, config["topics.regex"]?.trim() ? {} : null);
}

/** A pattern's topics that all go to one table are one pipeline, which takes in later ones. Tables differ in their ids. */
function asOne(
  name: string,
  planned: Plan["planned"],
  notes: string[],
  follows: PipelineDraft["follows"] | null,
): Plan {
  const [first] = planned;
  if (!first || !follows) return { planned, notes };
  const isOneTable = planned.every(({ table }) => dotted(table) === dotted(first.table));
  if (isOneTable && (planned.length > 1 || first.table.table !== first.topic))
    return { planned: [{ ...first, follows }], notes };
  const later = `${name} reads by a pattern. A later topic needs a pipeline of its own, unless one leaves out kafka.topic to follow them all.`;
  return { planned, notes: [...notes, later] };
}

function planKafkaTable({ name, topics, group }: KafkaTable, known: Known): Plan {
  if (topics === null || group === null || group.includes("{")) {
    const why = "a named collection or a macro hides its topics or its group. Write its pipeline by hand.";
    return { planned: [], notes: [`${dotted(name)} is left out: ${why}`] };
  }
  const read = topics.map((topic) =>
    topic.startsWith("^")
      ? topicsReadBy(dotted(name), { "topics.regex": patternOf([topic]) }, null, known.topics)
      : known.topics.includes(topic)
        ? { topics: [topic], notes: [] }
        : { topics: [], notes: [`${dotted(name)} reads ${topic}, which this Kafka does not show to this user.`] },
  );
  const common = { connector: null, table: name, group, dlq: null, guessed: [], otherAddress: null };
  const planned = read.flatMap((one) => one.topics).map((topic) => ({ ...common, topic }));
  const follows = topics.some((topic) => topic.startsWith("^")) ? { topicPattern: patternOf(topics) } : null;
  return asOne(
    dotted(name),
    planned,
    read.flatMap(({ notes }) => notes),
    follows,
  );
}

/** The pipelines of each ClickHouse sink and each Kafka table, from their settings alone. */
export function planPipelines(connectors: ListedConnector[], known: Known): { planned: Planned[]; notes: string[] } {
  const { api, named, kafkaTables } = known;
  const sinks = connectors.filter(({ name, config }) =>
    named.length > 0 ? named.includes(name) : config === null || isClickHouseSink(config),
  );
  const plans = [
    ...(api === null ? [] : sinks.map((connector) => planConnector(connector, api, known))),
    ...(named.length > 0 ? [] : kafkaTables.map((table) => planKafkaTable(table, known))),
  ];
  const planned = plans.flatMap((plan) => plan.planned);
  const ids = pipelineIds(
    planned.map(({ topic, connector, table, follows }) => ({
      topic: follows ? (connector ?? table.table) : topic,
      connector: connector ?? table.table,
    })),
  );
  const none =
    api === null
      ? "ClickHouse shows this user no Kafka table with a view. If a connector writes to it, add --connect."
      : `Connect has ${plural(connectors.length, "connector")}, and no ClickHouse sink. Name one of another class with --connector, or see docs/clickhouse.md.`;
  return {
    planned: planned.map((pipeline, index) => ({ ...pipeline, id: ids[index] ?? "" })),
    notes: plans.length === 0 ? [none] : plans.flatMap(({ notes }) => notes),
  };
}

// Kafka's, Confluent's and the registry's own, Connect's under their usual names, and MirrorMaker's.
const INTERNAL =
  /^(__|_schemas|_confluent)|^_?([\w.-]+[-_.])?connect([-_.][\w.-]+)?[-_.](offsets?|configs?|status(es)?)$|\.internal$|^([\w-]+\.)*heartbeats$/;

export interface TopicsRead {
  topics: string[];
  notes: string[];
}

/** The topics that a connector reads. `known` are those that Kafka showed. */
export function topicsReadBy(name: string, config: ConnectorConfig, dlq: string | null, known: string[]): TopicsRead {
  const source = config["topics.regex"]?.trim() ?? "";
  if (source === "") {
    const topics = distinct((config.topics ?? "").split(",").map((topic) => topic.trim())).filter(Boolean);
    return { topics, notes: topics.length > 0 ? [] : [`${name} is left out: it names no topic.`] };
  }
  const matches = namesMatching(source, known);
  if (!matches) {
    const why = `its topics.regex, ${source}, cannot be matched here. Write a pipeline for each of its topics.`;
    return { topics: [], notes: [`${name} is left out: ${why}`] };
  }
  const isOwn = (topic: string): boolean => topic === dlq || INTERNAL.test(topic);
  const [topics, own] = [matches.filter((topic) => !isOwn(topic)).sort(), matches.filter(isOwn).sort()];
  const notes = [
    ...(topics.length > 0
      ? []
      : [
          `${name} is left out: no topic that this user may describe matches ${source}. Allow it Read on those topics.`,
        ]),
    ...(own.length > 0 ? [`Left out of ${name}'s topics, as dead letters or internal: ${listed(own)}.`] : []),
  ];
  return { topics, notes };
}

/** A name for each pipeline: its topic, with its connector where two read the same one. */
export function pipelineIds(pipelines: { connector: string; topic: string }[]): string[] {
  const taken = new Set<string>();
  return pipelines.map(({ connector, topic }) => {
    const shared = pipelines.filter((other) => other.topic === topic).length > 1;
    const id = pipelineIdFrom(shared ? `${topic}.${connector}` : topic, taken);
    taken.add(id);
    return id;
  });
}
