import { DEFAULT_LIMITS, type Pipeline } from "@/lib/model/pipeline";
import type { ConfigFile, ConnectionEntry, PipelineEntry } from "./schema";

/** Fills in the connections and defaults. The file must have passed `checkRelations`. */
export function buildPipelines(file: ConfigFile): Map<string, Pipeline> {
  return new Map(Object.entries(file.pipelines).map(([id, entry]) => [id, buildPipeline(file, id, entry)]));
}

function buildPipeline(file: ConfigFile, id: string, entry: PipelineEntry): Pipeline {
  const { kafka, consumer, sink, limits } = entry;
  const { brokers } = connectionOf(file, kafka.connection, "kafka");
  const { url, username, password, cluster = null } = connectionOf(file, sink.connection, "clickhouse");
  return {
    id,
    timezone: entry.timezone,
    upstream: null,
    kafka: { connection: { brokers }, topic: kafka.topic ?? null },
    consumer: { connect: buildConnect(file, consumer), group: consumer.group ?? null, dlq: consumer.dlq ?? null },
    sink: {
      connection: { url, username, password, cluster },
      database: sink.database ?? null,
      table: sink.table ?? null,
    },
    identity: entry.identity ?? null,
    eventTime: entry.eventTime ?? null,
    limits: {
      callTimeoutMs: limits?.callTimeout ?? DEFAULT_LIMITS.callTimeoutMs,
      runTimeoutMs: limits?.runTimeout ?? DEFAULT_LIMITS.runTimeoutMs,
      maxRecords: limits?.maxRecords ?? DEFAULT_LIMITS.maxRecords,
      fullCheckRecords: limits?.fullCheckRecords ?? DEFAULT_LIMITS.fullCheckRecords,
      stalledAfterMs: limits?.stalledAfter ?? DEFAULT_LIMITS.stalledAfterMs,
    },
  };
}

function buildConnect(file: ConfigFile, consumer: PipelineEntry["consumer"]): Pipeline["consumer"]["connect"] {
  if (consumer.connection === undefined || consumer.connector === undefined) return null;
  const { url, username = null, password = null } = connectionOf(file, consumer.connection, "connect");
  return { connection: { url, username, password }, connector: consumer.connector };
}

function connectionOf<Kind extends ConnectionEntry["kind"]>(file: ConfigFile, name: string, kind: Kind) {
  const connection = file.connections[name];
  if (connection?.kind !== kind) throw new Error(`The connection ${name} was not checked.`);
  return connection as Extract<ConnectionEntry, { kind: Kind }>;
}
