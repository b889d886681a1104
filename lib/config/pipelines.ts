import { DEFAULT_LIMITS, type Pipeline, type UpstreamSource } from "@/lib/model/pipeline";
import { buildClickHouseConnection, buildConnectConnection, buildEncoding } from "./http-connections";
import { buildIndex, INDEX_KINDS } from "./index-schema";
import { buildKafka } from "./kafka-schema";
import { buildMirror } from "./mirror-schema";
import type { ConfigFile, ConnectionEntry, PipelineEntry } from "./schema";
import { webhookNames } from "./watch-schema";

/** Fills in the connections and defaults. The file must have passed `checkRelations`. */
export function buildPipeline(file: ConfigFile, id: string, entry: PipelineEntry): Pipeline {
  const { kafka, consumer = {}, limits } = entry;
  const cluster = (name: string) => buildKafka(name, connectionOf(file, name, "kafka"));
  const callTimeoutMs = limits?.callTimeout ?? DEFAULT_LIMITS.callTimeoutMs;
  return {
    id,
    timezone: entry.timezone,
    upstream: buildUpstream(file, entry.upstream, callTimeoutMs),
    kafka: { connection: cluster(kafka.connection), topic: kafka.topic ?? null },
    consumer: { connect: buildConnect(file, consumer), group: consumer.group ?? null, dlq: consumer.dlq ?? null },
    ...buildSink(file, entry),
    ...buildEncoding(kafka, (name) => connectionOf(file, name, "schema-registry")),
    ...(entry.mirror && { mirror: buildMirror(entry.mirror, cluster) }),
    ...(entry.producer && { producer: entry.producer }),
    identity: entry.identity ?? null,
    eventTime: entry.eventTime ?? null,
    ...(entry.skips && { skips: entry.skips }),
    ...(entry.masked && { masked: entry.masked }),
    ...(entry.impact && { impact: entry.impact }),
    ...(entry.watch && { watch: { ...entry.watch, notify: entry.watch.notify ?? webhookNames(file.connections) } }),
    limits: {
      callTimeoutMs,
      runTimeoutMs: limits?.runTimeout ?? DEFAULT_LIMITS.runTimeoutMs,
      maxRecords: limits?.maxRecords ?? DEFAULT_LIMITS.maxRecords,
      maxScannedRecords: limits?.maxScannedRecords ?? DEFAULT_LIMITS.maxScannedRecords,
      fullCheckRecords: limits?.fullCheckRecords ?? DEFAULT_LIMITS.fullCheckRecords,
      stalledAfterMs: limits?.stalledAfter ?? DEFAULT_LIMITS.stalledAfterMs,
    },
  };
}

function buildSink(file: ConfigFile, { sink, canal }: PipelineEntry): Pick<Pipeline, "sink" | "index"> {
  if (sink === undefined) return { sink: null };
  const found = connectionOf(file, sink.connection, "clickhouse", ...INDEX_KINDS);
  if (found.kind !== "clickhouse") {
    return {
      sink: null,
      index: buildIndex(found, sink.index ?? "", canal, (name) => connectionOf(file, name, "canal")),
    };
  }
  const { database = null, table = null } = sink;
  return { sink: { connection: buildClickHouseConnection(found), database, table } };
}

function buildConnect(
  file: ConfigFile,
  consumer: NonNullable<PipelineEntry["consumer"]>,
): Pipeline["consumer"]["connect"] {
  if (consumer.connection === undefined || consumer.connector === undefined) return null;
  const connection = buildConnectConnection(connectionOf(file, consumer.connection, "connect"));
  return { connection, connector: consumer.connector };
}

function buildUpstream(file: ConfigFile, entry: PipelineEntry["upstream"], timeoutMs: number): UpstreamSource | null {
  if (entry === undefined) return null;
  const gives = entry.ids === undefined ? "count" : "ids";
  const template = entry[gives];
  if (template === undefined) throw new Error("The upstream source was not checked.");
  const found = connectionOf(file, entry.connection, "postgres", "mysql", "http");
  if (found.kind === "http") {
    const { kind, url, token = null, headers, tls } = found;
    const { field = null, idColumn = null } = entry;
    return { kind, gives, connection: { url, token, headers, ...(tls && { tls }) }, path: template, field, idColumn };
  }
  const { kind, tls, ...rest } = found;
  const connection = { ...rest, tls: tls !== undefined, ...(tls && { tlsSettings: tls }) };
  return { kind, gives, connection, query: template, timezone: entry.timezone ?? "UTC", timeoutMs };
}

function connectionOf<Kind extends ConnectionEntry["kind"]>(file: ConfigFile, name: string, ...kinds: Kind[]) {
  const connection = file.connections[name];
  if (!kinds.some((kind) => kind === connection?.kind)) throw new Error(`The connection ${name} was not checked.`);
  return connection as Extract<ConnectionEntry, { kind: Kind }>;
}
