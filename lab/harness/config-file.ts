import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import type { Endpoints } from "../endpoints";
import type { Names } from "./pipeline";

/** How much Rowtrace is told about a pipeline. */
export interface Variant {
  /** Whether `identity` and `eventTime` are configured. */
  identity: boolean;
  /** Only the consumer group is named, as where there is no Connect REST. */
  groupOnly?: boolean;
  /** Another ClickHouse user with the reader's password, such as rowtrace_no_part_log. */
  username?: string;
  /** The config names no cluster, so only the node that answers is asked. */
  oneNode?: boolean;
  /** Another address for Connect's REST interface than the lab's worker. */
  connectUrl?: string;
  /** `consumer.dlq` */
  dlq?: string;
  /** The ClickHouse connection's archives. */
  logs?: Record<string, string>;
  skips?: { field: string; values: string[] }[];
  /** The pipeline's `limits`, as they are written in the file. */
  limits?: Record<string, string | number>;
  /** Laid over the pipeline's other keys. */
  pipeline?: Record<string, unknown>;
}

/** Writes a rowtrace.yaml that reaches ClickHouse with the reader's privileges only, and through the balancer if there is one. */
export function writeConfigFile(
  file: string,
  { kafka, connect, clickhouse }: Endpoints,
  pipelines: Record<string, Names>,
  {
    identity,
    groupOnly = false,
    oneNode = false,
    username = clickhouse.reader.username,
    connectUrl = connect.url,
    dlq,
    logs,
    limits,
    skips,
    pipeline,
  }: Variant,
): void {
  const { cluster, reader, balancerUrl: url = clickhouse.url } = clickhouse;
  const describe = ({ topic, connector, group, database, table, ...own }: Names): object => ({
    timezone: "UTC",
    kafka: { connection: "events", topic },
    consumer: groupOnly || own.groupOnly ? { group } : { connection: "workers", connector, dlq },
    sink: { connection: "warehouse", database, table },
    ...(identity && { identity: { field: "id", column: "id" }, eventTime: { field: "ts", column: "ts" } }),
    ...(limits && { limits }),
    ...(skips && { skips }),
    ...pipeline,
  });
  const config = {
    connections: {
      events: { kind: "kafka", brokers: kafka.brokers },
      ...(!groupOnly && { workers: { kind: "connect", url: connectUrl } }),
      warehouse: {
        kind: "clickhouse",
        url,
        username,
        password: reader.password,
        cluster: oneNode ? "none" : cluster,
        logs,
      },
    },
    pipelines: Object.fromEntries(Object.entries(pipelines).map(([id, names]) => [id, describe(names)])),
  };
  writeYaml(file, config);
}

export function writeYaml(file: string, config: object): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, stringify(config), { mode: 0o600 });
}
