import { Recorder } from "@/lib/core/evidence/recorder";
import { maskFor } from "@/lib/core/masking/mask";
import { delayIn, groupStanding, readBacklog, topicsNow } from "@/lib/kafka/offsets/backlog";
import { partOf, topicPart, type SharedReads } from "@/lib/kafka/shared-reads";
import type { Subscription } from "@/lib/model/facts/kafka";
import { dotted, type TableName } from "@/lib/model/facts/table";
import { distinct, greatest } from "@/lib/model/grouping";
import { unread, type PartLink, type Pulse, type Symptom } from "@/lib/model/health";
import { gap, valueOf, type Observed } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import { namesInLog } from "../client/system-logs";
import { readConsumerErrors } from "../client/kafka-consumers";
import { destinationOf, settingsOf, topicsOf } from "../writers/connect/settings";
import { consumes } from "../writers/kafka-engine/settings";
import { NO_DLQ } from "../writers/writer";
import { connectorStanding, readConnector, type ConnectorPulse } from "./connector";
import { readServer, SUSPECTED_FOR_MS, withSession, type ServerPulse } from "./server";

type Found = Pick<Pulse, "symptoms" | "evidence">;
const NOTHING: Found = { symptoms: [], evidence: [] };
const RUN_TO_SEE = "Rows may be missing. Start a run that takes in that time.";

function subscriptionOf({ kafka }: Pipeline, connector: ConnectorPulse | null): Subscription | null {
  const { topic, subscription } =
    kafka.topic === null && !kafka.subscription ? topicsOf(connector?.config ?? {}) : kafka;
  return subscription ?? (topic ? { names: [topic] } : null);
}

/** Where one topic's records go. */
interface Destination {
  topic: string;
  /** The table that the answer is about. */
  named: TableName | null;
  landing: TableName | null;
  kafkaTable: TableName | null;
}

function destinationFor(
  pipeline: Pipeline,
  topic: string,
  connector: ConnectorPulse | null,
  server: ServerPulse | null,
): Destination {
  const landing = connector?.config ? destinationOf(connector.config, topic).table : null;
  const [database, table] = [pipeline.sink?.database ?? landing?.database, pipeline.sink?.table ?? landing?.table];
  const named = database === undefined || table === undefined ? null : { database, table };
  const feeders = named && !connector ? (server?.tables.before(dotted(named)) ?? []) : [];
  const kafkaTable = server?.kafkaTables.find(
    (one) => feeders.includes(dotted(one.name)) && consumes(one, topic, pipeline.consumer.group ?? ""),
  );
  return { topic, named, landing, kafkaTable: kafkaTable?.name ?? null };
}

function linksOf(
  pipeline: Pipeline,
  { topic, named, landing, kafkaTable }: Destination,
  server: ServerPulse | null,
): PartLink[] {
  const [{ kafka, consumer, sink }, tables] = [pipeline, server?.tables];
  const source = topicPart(topic, kafka.connection);
  if (kafkaTable && tables)
    return [[source, tables.partOf(dotted(kafkaTable))], ...tables.linksFrom(dotted(kafkaTable))];
  const writer = partOf("writer", consumer.connect?.connector ?? consumer.group ?? "", kafka.connection.brokers.join());
  const first = landing ? [dotted(landing)] : named ? (tables?.rootsOf(dotted(named)) ?? [dotted(named)]) : [];
  return [
    [source, writer],
    ...first.flatMap((name): PartLink[] => [
      [writer, tables?.partOf(name) ?? partOf("table", name, sink?.connection.url ?? "")],
      ...(tables?.linksFrom(name) ?? []),
    ]),
  ];
}

function serverSymptoms(server: Observed<ServerPulse>, destinations: Destination[]): Symptom[] {
  if (!server.ok) return [unread("ClickHouse", server)];
  const { tables, shortfall } = server.value;
  const absent = destinations.flatMap(({ named }) => (named && !tables.has(named) ? dotted(named) : []));
  const detail = "Check `sink.table`, and run `rowtrace doctor` for the grants.";
  return [
    ...distinct(absent).map((name): Symptom => ({
      health: "unknown",
      summary: `ClickHouse shows no table ${name}.`,
      detail,
    })),
    ...(shortfall === null ? [] : [unread("Some of ClickHouse's nodes", gap(shortfall, ""))]),
  ];
}

/** A Kafka table goes on committing while any view reads it, whether or not that leads to the pipeline's table. */
function deadEnds(
  { consumer: { group } }: Pipeline,
  { tables, kafkaTables }: ServerPulse,
  destinations: Destination[],
): Symptom[] {
  return destinations.flatMap(({ topic, named, kafkaTable }): Symptom[] => {
    if (kafkaTable)
      return tables.after(dotted(kafkaTable)).length > 1
        ? []
        : [{ health: "failing", summary: `No view reads ${dotted(kafkaTable)}.` }];
    const astray = kafkaTables.find((one) => one.group === group && consumes(one, topic, group ?? ""));
    return astray && named && tables.has(named)
      ? [{ health: "failing", summary: `No view leads from ${dotted(astray.name)} to ${dotted(named)}.` }]
      : [];
  });
}

/** A connector that goes on past errors stays RUNNING and has no lag, whatever it drops. */
function refusals(
  { consumer }: Pipeline,
  { config }: ConnectorPulse,
  { refused }: ServerPulse,
  topics: string[],
): Symptom[] {
  const [first] = topics;
  if (!config || first === undefined || !settingsOf(config, consumer.connect?.connector ?? "", first).toleratesErrors)
    return [];
  if (!refused.ok) return [unread("The connector goes on past errors, and its inserts", refused)];
  const own = topics.flatMap((topic) => {
    const { table, tokenTopic } = destinationOf(config, topic);
    const isInto = (tables: string[]): boolean =>
      tables.length === 0 || namesInLog([table]).some((name) => tables.includes(name));
    return refused.value.filter((one) => one.topic === tokenTopic && isInto(one.tables));
  });
  const sinceMs = greatest(own.map(({ lastMs }) => lastMs));
  const summary = "ClickHouse refused a batch, and the connector goes on past errors.";
  return sinceMs === null ? [] : [{ health: "degraded", summary, detail: RUN_TO_SEE, sinceMs, isSuspicion: true }];
}

async function newDeadLetters({ kafka }: Pipeline, dlq: string, reads: SharedReads): Promise<Found> {
  const read = () =>
    reads.inTurn(kafka.connection, async () => {
      const topic = reads.kafka(kafka.connection).topic(dlq);
      const layout = await topic.layout("Dead-letter partitions");
      return layout.ok ? topic.bounds(Date.now() - SUSPECTED_FOR_MS, Date.now(), "Dead-letter offsets") : layout;
    });
  const bounds = await reads.once(kafka.connection, `dead letters ${dlq}`, read);
  const evidence = reads.recorder.cited(bounds.evidence);
  if (!bounds.ok) return { symptoms: [unread("The dead-letter topic", bounds)], evidence };
  const sinceMs = greatest(bounds.value.partitions.map(({ firstMs = null }) => firstMs));
  const summary = "Its dead-letter topic has records from the last hour.";
  return {
    symptoms: sinceMs === null ? [] : [{ health: "degraded", summary, detail: RUN_TO_SEE, sinceMs, isSuspicion: true }],
    evidence,
  };
}

/** Asked only while records wait, since an error that was followed by a commit is over. */
async function engineErrors(pipeline: Pipeline, table: TableName, reads: SharedReads): Promise<Found> {
  const { sink, limits } = pipeline;
  if (!sink) return NOTHING;
  const recorder = new Recorder(reads.signal, limits, maskFor(pipeline), { whole: reads.recorder, prefix: "k" });
  const read = await reads.inTurn(sink.connection, () =>
    withSession(sink.connection, recorder, (session) => readConsumerErrors(session, table)),
  );
  const [error] = valueOf(read) ?? [];
  const symptoms: Symptom[] = error
    ? [{ health: "failing", summary: "The Kafka table keeps failing.", detail: error.text }]
    : [];
  return { symptoms, evidence: recorder.cited(read.evidence) };
}

export async function pulseOf(pipeline: Pipeline, reads: SharedReads): Promise<Pulse> {
  const { sink, consumer, limits } = pipeline;
  if (!sink) throw new Error("This pipeline has no table to read.");
  const readKafka = async () => {
    const connector = await readConnector(pipeline, reads);
    const [subscription, group] = [subscriptionOf(pipeline, connector), consumer.group ?? connector?.group ?? null];
    const topics = subscription
      ? await topicsNow(pipeline, subscription, reads)
      : gap("The connector's topics are not known.", "Name them in `kafka.topic`.");
    const dlq = consumer.dlq === NO_DLQ ? null : (consumer.dlq ?? connector?.dlq ?? null);
    const [backlog, letters] = await Promise.all([
      readBacklog(pipeline, topics, group, reads),
      dlq !== null && topics.ok ? newDeadLetters(pipeline, dlq, reads) : NOTHING,
    ]);
    const names = valueOf(topics) ?? (subscription && "names" in subscription ? subscription.names : []);
    return { connector, topics: names, backlog, letters };
  };
  const [{ connector, topics, backlog, letters }, read] = await Promise.all([
    readKafka(),
    readServer(sink.connection, reads),
  ]);
  const server = valueOf(read);
  const destinations = topics.map((topic) => destinationFor(pipeline, topic, connector, server));
  const kafkaTable = destinations.find((one) => one.kafkaTable)?.kafkaTable;
  const errors = kafkaTable && backlog.lag ? await engineErrors(pipeline, kafkaTable, reads) : NOTHING;

  const written = server && valueOf(server.lastWrites);
  const filled = destinations.flatMap(({ named }) => (named && server ? server.tables.after(dotted(named)) : []));
  const lastRowMs = greatest(filled.map((name) => written?.get(name) ?? null));
  const isWriting = written && (lastRowMs ?? 0) > Date.now() - limits.stalledAfterMs;
  const { writer, symptoms } = connector ? connectorStanding(connector.status, backlog) : groupStanding(backlog);
  const halts = [...errors.symptoms.map((one) => ({ ...one, sinceMs: backlog.overdueMs })), ...symptoms];
  return {
    symptoms: [
      ...halts,
      ...backlog.symptoms,
      ...(halts.every(({ health }) => health === "unknown") ? delayIn(backlog, isWriting) : []),
      ...serverSymptoms(read, destinations),
      ...(connector && server ? refusals(pipeline, connector, server, topics) : []),
      ...(!connector && server ? deadEnds(pipeline, server, destinations) : []),
      ...letters.symptoms,
    ],
    writer,
    lag: backlog.lag,
    lastRowMs,
    links: destinations.flatMap((destination) => linksOf(pipeline, destination, server)),
    evidence: [
      ...(connector?.evidence ?? []),
      ...errors.evidence,
      ...reads.recorder.cited([...backlog.evidence, ...read.evidence]),
      ...letters.evidence,
    ],
  };
}
