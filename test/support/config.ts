import { stringify } from "yaml";
import type { Pipeline } from "@/lab";

export const PIPELINE_ID = "orders";

/** What to lay over the usual config. In `pipeline`, an undefined value takes the key out. */
export interface ConfigChanges {
  brokers?: string[];
  /** Keys of the Kafka connection. */
  kafka?: Record<string, unknown>;
  connect?: Record<string, unknown>;
  clickhouse?: Record<string, unknown>;
  /** Keys of a Schema Registry connection, which the pipeline then names. */
  registry?: Record<string, unknown>;
  /** More connections, by name. */
  connections?: Record<string, object>;
  pipeline?: Record<string, unknown>;
}

/** The text of a rowtrace.yaml that names everything, and reaches ClickHouse as the least privileged user. */
export function configFor({ lab, names }: Pick<Pipeline, "lab" | "names">, changes: ConfigChanges = {}): string {
  const { kafka, connect, clickhouse } = lab.endpoints;
  const { url, cluster, reader } = clickhouse;
  return stringify({
    connections: {
      events: { kind: "kafka", brokers: changes.brokers ?? kafka.brokers, ...changes.kafka },
      workers: { kind: "connect", url: connect.url, ...changes.connect },
      warehouse: { kind: "clickhouse", url, cluster, ...reader, ...changes.clickhouse },
      ...(changes.registry && { schemas: { kind: "schema-registry", ...changes.registry } }),
      ...changes.connections,
    },
    pipelines: {
      [PIPELINE_ID]: {
        kafka: { connection: "events", topic: names.topic, ...(changes.registry && { registry: "schemas" }) },
        consumer: { connection: "workers", connector: names.connector },
        sink: { connection: "warehouse", database: names.database, table: names.table },
        identity: { field: "id", column: "id" },
        eventTime: { field: "ts", column: "ts" },
        ...changes.pipeline,
      },
    },
  });
}
