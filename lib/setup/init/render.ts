import type { TableName } from "@/lib/model/facts/table";
import type { Access, InitRequest, SecretPlace, System } from "@/lib/model/init";
import type { FieldMapping } from "@/lib/model/pipeline";
import { listed } from "@/lib/wording/count";
import type { Proposal } from "./propose";
import { block, comment, commentedOut, indented, key, Reference, type Entries } from "./yaml-text";

/** The names of the docs' examples, so that what is copied from there fits. */
export const CONNECTION_NAMES: Record<System, string> = {
  kafka: "events",
  connect: "workers",
  clickhouse: "warehouse",
  registry: "schemas",
};

function referenceTo(place: SecretPlace | undefined): Reference | undefined {
  return place && new Reference("env" in place ? `\${${place.env}}` : `\${file:${place.file}}`);
}

function tlsOf({ tls }: Access): Entries | undefined {
  return tls && Object.values(tls).some(Boolean) ? { ...tls, passphrase: referenceTo(tls.passphrase) } : undefined;
}

function overHttp(kind: string, access: Access): Entries {
  const { address: url, username, password, token } = access;
  return { kind, url, tls: tlsOf(access), username, password: referenceTo(password), token: referenceTo(token) };
}

function kafkaOf(kafka: InitRequest["kafka"]): Entries {
  const { address, tls, mechanism, username, password, token, region, tokenUrl, clientId, clientSecret } = kafka;
  // A token in a file is read anew at each sign-in, so that whatever renews it need not restart Rowtrace.
  const tokens = token && "file" in token ? { tokenFile: token.file } : { token: referenceTo(token) };
  const sasl = {
    ...{ mechanism, username, password: referenceTo(password), ...tokens },
    ...{ region, tokenUrl, clientId, clientSecret: referenceTo(clientSecret) },
  };
  return {
    kind: "kafka",
    brokers: address.split(",").map((broker) => broker.trim()),
    tls: tlsOf(kafka) ?? (tls && true),
    sasl: Object.values(sasl).some(Boolean) ? sasl : undefined,
  };
}

export interface PipelineDraft {
  id: string;
  /** Null for a Kafka table. */
  connector: string | null;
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
  /** The tables that views fill from its records. */
  fills?: string[];
  /** In place of `topic`, which is then only the one that was sampled. Empty where the connector has the pattern. */
  follows?: { topicPattern?: string };
}

export interface ConfigDraft {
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
  if (connector === null) return block({ group: group ?? undefined });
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
  const { id, topic, table, timezone, leftOut, doubts, fills = [], follows } = pipeline;
  const registry = hasRegistry ? CONNECTION_NAMES.registry : undefined;
  const lines = [
    `${key(id)}:`,
    ...indented([
      ...doubts.flatMap(comment),
      ...comment("The zone in which people reckon this table's days."),
      ...block({ timezone, kafka: { connection: CONNECTION_NAMES.kafka, ...(follows ?? { topic }), registry } }),
      "consumer:",
      ...indented(consumerLines(pipeline)),
      ...(fills.length > 0
        ? comment(`A run also checks what views write to ${listed(fills, 10)}. Name one as the table to ask about it.`)
        : []),
      ...block({ sink: { connection: CONNECTION_NAMES.clickhouse, ...table } }),
      ...proposalLines("identity", pipeline.identity),
      ...proposalLines("eventTime", pipeline.eventTime),
      ...comment("With this, `rowtrace serve` checks the pipeline on a schedule, and opens an incident for a loss."),
      ...commentedOut(block({ watch: { every: "5m" } }).map((line) => line.replaceAll('"', ""))),
    ]),
  ];
  return leftOut === null ? lines : [...comment(`Left out: ${leftOut}`), ...commentedOut(lines)];
}

function connectionLines({ kafka, connect, clickhouse, registry }: InitRequest, { cluster }: ConfigDraft): string[] {
  const clusterLines = cluster
    ? [...comment(cluster.note), ...commentedOut(block({ cluster: cluster.suggestion ?? undefined }))]
    : [];
  const connection = (system: System, lines: string[]): string[] => [
    `${CONNECTION_NAMES[system]}:`,
    ...indented(lines),
  ];
  return [
    ...connection("kafka", block(kafkaOf(kafka))),
    ...(connect ? connection("connect", block({ ...overHttp("connect", connect), api: connect.api })) : []),
    ...connection("clickhouse", block(overHttp("clickhouse", clickhouse))),
    ...indented([...clusterLines, ...block({ cluster: clickhouse.cluster })]),
    ...(registry ? connection("registry", block(overHttp("schema-registry", registry))) : []),
  ];
}

export function renderConfig(request: InitRequest, draft: ConfigDraft): string {
  const pipelines = draft.pipelines.flatMap((pipeline, index) => [
    ...(index > 0 ? [""] : []),
    ...pipelineLines(pipeline, request.registry !== undefined),
  ]);
  const isEmpty = draft.pipelines.every(({ leftOut }) => leftOut !== null);
  const lines = [
    `# yaml-language-server: $schema=${request.schema}`,
    ...comment(
      "Written by `rowtrace init`. Check it with `rowtrace doctor`. docs/reference/config.md describes every key.",
    ),
    "",
    "connections:",
    ...indented(connectionLines(request, draft)),
    "",
    ...draft.notes.flatMap(comment),
    ...(isEmpty ? [...comment("Remove the {} when you add a pipeline."), "pipelines: {}"] : ["pipelines:"]),
    ...indented(pipelines),
  ];
  return `${lines.join("\n")}\n`;
}
