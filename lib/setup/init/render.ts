import type { TableName } from "@/lib/model/facts/table";
import type { System } from "@/lib/model/init";
import type { FieldMapping } from "@/lib/model/pipeline";
import { CONNECTION_NAMES } from "./connections";
import type { Proposal } from "./proposal";
import { block, comment, commentedOut, indented, key, type Entries } from "./yaml-text";

export interface PipelineDraft {
  id: string;
  connector: string;
  topic: string;
  table: TableName;
  group: string | null;
  dlq: string | null;
  /** The names that follow from a cloud's habits alone. Written out, they would be taken for certain. */
  guessed: ("group" | "dlq")[];
  timezone: string;
  identity: Proposal;
  eventTime: Proposal;
  /** Why the whole pipeline is commented out. */
  leftOut: string | null;
  doubts: string[];
}

export interface ConfigDraft {
  schema: string;
  connections: [System, Entries][];
  /** Follows ClickHouse's connection. */
  cluster: { note: string; suggestion: string | null } | null;
  pipelines: PipelineDraft[];
  notes: string[];
}

const EXAMPLES = {
  identity: { from: "value", field: "id", column: "id" },
  eventTime: { from: "value", field: "ts", column: "ts" },
} satisfies Record<string, FieldMapping>;

function proposalLines(name: keyof typeof EXAMPLES, { mapping, holds, why }: Proposal): string[] {
  const { from, field, column } = mapping ?? EXAMPLES[name];
  const lines = block({ [name]: { key: from === "key" || undefined, field: field ?? undefined, column } });
  return [...comment(why), ...(holds ? lines : commentedOut(lines))];
}

function consumerLines({ connector, group, dlq, guessed }: PipelineDraft): string[] {
  const named = (name: "group" | "dlq", value: string | null): string[] => {
    const lines = block({ [name]: value ?? undefined });
    if (value === null || !guessed.includes(name)) return lines;
    return [
      ...comment("This name follows from the cloud's habits. Each run checks it against Kafka."),
      ...commentedOut(lines),
    ];
  };
  return [
    ...block({ connection: CONNECTION_NAMES.connect, connector }),
    ...named("group", group),
    ...(dlq === null ? comment("The connector has no dead-letter topic.") : named("dlq", dlq)),
  ];
}

function pipelineLines(pipeline: PipelineDraft, hasRegistry: boolean): string[] {
  const { id, topic, table, timezone, leftOut, doubts } = pipeline;
  const registry = hasRegistry ? CONNECTION_NAMES.registry : undefined;
  const lines = [
    `${key(id)}:`,
    ...indented([
      ...doubts.flatMap(comment),
      ...comment("The zone in which people reckon this table's days."),
      ...block({ timezone, kafka: { connection: CONNECTION_NAMES.kafka, topic, registry } }),
      "consumer:",
      ...indented(consumerLines(pipeline)),
      ...block({ sink: { connection: CONNECTION_NAMES.clickhouse, ...table } }),
      ...proposalLines("identity", pipeline.identity),
      ...proposalLines("eventTime", pipeline.eventTime),
      ...comment("With this, `rowtrace serve` checks the pipeline on a schedule, and opens an incident for a loss."),
      ...commentedOut(block({ watch: { every: "5m" } }).map((line) => line.replaceAll('"', ""))),
    ]),
  ];
  return leftOut === null ? lines : [...comment(`Left out: ${leftOut}`), ...commentedOut(lines)];
}

function connectionLines({ connections, cluster }: ConfigDraft): string[] {
  const clusterLines = cluster
    ? [...comment(cluster.note), ...commentedOut(block({ cluster: cluster.suggestion ?? undefined }))]
    : [];
  return connections.flatMap(([system, entries]) => [
    `${CONNECTION_NAMES[system]}:`,
    ...indented(block({ ...entries, cluster: undefined })),
    ...indented(system === "clickhouse" ? [...clusterLines, ...block({ cluster: entries.cluster })] : []),
  ]);
}

export function renderConfig(draft: ConfigDraft): string {
  const hasRegistry = draft.connections.some(([system]) => system === "registry");
  const pipelines = draft.pipelines.flatMap((pipeline, index) => [
    ...(index > 0 ? [""] : []),
    ...pipelineLines(pipeline, hasRegistry),
  ]);
  const isEmpty = draft.pipelines.every(({ leftOut }) => leftOut !== null);
  const lines = [
    `# yaml-language-server: $schema=${draft.schema}`,
    ...comment(
      "Written by `rowtrace init`. Check it with `rowtrace doctor`. docs/reference/config.md describes every key.",
    ),
    "",
    "connections:",
    ...indented(connectionLines(draft)),
    "",
    ...draft.notes.flatMap(comment),
    ...(isEmpty ? [...comment("Remove the {} when you add a pipeline."), "pipelines: {}"] : ["pipelines:"]),
    ...indented(pipelines),
  ];
  return `${lines.join("\n")}\n`;
}
