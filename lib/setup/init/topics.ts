import vm from "node:vm";
import { distinct } from "@/lib/model/grouping";
import { wholeMatch } from "@/lib/pipelines/clickhouse/writers/connect/java-regex";
import type { ConnectorConfig } from "@/lib/pipelines/clickhouse/writers/connect/settings";
import { listed } from "@/lib/wording/count";

// Kafka's, Confluent's and the registry's own, Connect's under their usual names, and MirrorMaker's.
const INTERNAL =
  /^(__|_schemas|_confluent)|^_?([\w.-]+[-_.])?connect([-_.][\w.-]+)?[-_.](offsets?|configs?|status(es)?)$|\.internal$|^([\w-]+\.)*heartbeats$/;
const MATCH_TIME_MS = 5000;

export interface TopicsRead {
  topics: string[];
  notes: string[];
}

/** A pattern can backtrack without end, and only a script can be given a time limit. */
function matching(pattern: RegExp, names: string[]): string[] | null {
  const run = (): string[] => names.filter((name) => pattern.test(name));
  try {
    return vm.runInNewContext("run()", { run }, { timeout: MATCH_TIME_MS }) as string[];
  } catch {
    return null;
  }
}

/** The topics that a connector reads. `known` are those that Kafka showed. */
export function topicsReadBy(name: string, config: ConnectorConfig, dlq: string | null, known: string[]): TopicsRead {
  const source = config["topics.regex"]?.trim() ?? "";
  if (source === "") {
    const topics = distinct((config.topics ?? "").split(",").map((topic) => topic.trim())).filter(Boolean);
    return { topics, notes: topics.length > 0 ? [] : [`${name} is left out: it names no topic.`] };
  }
  const pattern = wholeMatch(source);
  const matches = pattern && matching(pattern, known);
  if (!matches) {
    return {
      topics: [],
      notes: [
        `${name} is left out: its topics.regex, ${source}, cannot be matched here. Write a pipeline for each of its topics.`,
      ],
    };
  }
  const isOwn = (topic: string): boolean => topic === dlq || INTERNAL.test(topic);
  const [topics, own] = [matches.filter((topic) => !isOwn(topic)).sort(), matches.filter(isOwn).sort()];
  const notes = [
    topics.length > 0
      ? `${name} reads every topic that matches ${source}. One that is created later, or that this user may not describe, needs a pipeline of its own.`
      : `${name} is left out: no topic that this user may describe matches ${source}. Allow it Read on those topics.`,
    ...(own.length > 0 ? [`Left out of ${name}'s topics, as dead letters or internal: ${listed(own)}.`] : []),
  ];
  return { topics, notes };
}

/** A name for each pipeline: its topic, with its connector where two read the same one. */
export function pipelineIds(pipelines: { connector: string; topic: string }[]): string[] {
  const taken = new Set<string>();
  return pipelines.map(({ connector, topic }) => {
    const shared = pipelines.filter((other) => other.topic === topic).length > 1;
    const wish = (shared ? `${topic}.${connector}` : topic).replace(/[^\w.-]+/g, "-").replace(/^[^A-Za-z\d]+/, "");
    const stem = wish.slice(0, 90) || "pipeline";
    let id = stem;
    for (let count = 2; taken.has(id); count++) id = `${stem}-${count}`;
    taken.add(id);
    return id;
  });
}
