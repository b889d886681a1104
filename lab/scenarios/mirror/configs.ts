import assert from "node:assert/strict";
import type { Produced } from "../../harness/pipeline";
import type { Case } from "../../harness/scenario";
import { waitFor } from "../../wait";
import type { Flow } from "./flow";

export type Config = NonNullable<Case["config"]>;

const BY_ID = { identity: { field: "id", column: "id" }, eventTime: { field: "ts", column: "ts" } };

function connectionsOf({ pipeline, standby }: Flow, workerUrl?: string): object {
  const { kafka, clickhouse } = pipeline.lab.endpoints;
  const { url, cluster, reader } = clickhouse;
  return {
    primary: { kind: "kafka", brokers: kafka.brokers },
    standby: { kind: "kafka", brokers: [standby.broker] },
    ...(workerUrl !== undefined && {
      workers: { kind: "connect", url: workerUrl },
      warehouse: { kind: "clickhouse", url, cluster, ...reader },
    }),
  };
}

function namesOf({ sourceAlias, targetAlias, options: { naming, separator } }: Flow): object {
  return { sourceAlias, targetAlias, ...(naming && { naming }), ...(separator && { separator }) };
}

/** A pipeline with no sink. */
export function mirrorOnly(flow: Flow, mirror: object = {}, rest: object = {}): Config {
  const kafka = { connection: "primary", topic: flow.pipeline.names.topic };
  return {
    connections: connectionsOf(flow),
    pipeline: { kafka, mirror: { to: "standby", ...namesOf(flow), ...mirror }, ...rest },
  };
}

/** The pipeline's own sink reads the source, and the mirror keeps a standby. */
export function besideSink(flow: Flow): Config {
  const { names, lab } = flow.pipeline;
  return {
    connections: connectionsOf(flow, lab.endpoints.connect.url),
    pipeline: {
      ...mirrorOnly(flow).pipeline,
      consumer: { connection: "workers", connector: names.connector },
      sink: { connection: "warehouse", database: names.database, table: names.table },
      ...BY_ID,
    },
  };
}

/** Starts a second sink, which reads the copy into a table of its own, and waits until it has written `records`. */
export async function sinkOfCopy(flow: Flow, records: Produced[]): Promise<Config> {
  const { names, lab, qualifiedTable } = flow.pipeline;
  const [connector, table] = [`${names.connector}-copy`, `${names.table}_copy`];
  for (const node of lab.nodes)
    await node.run(
      `CREATE TABLE ${qualifiedTable}_copy AS ${qualifiedTable} ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id`,
    );
  await flow.add(connector, {
    ...(await lab.connect.request<Record<string, string>>("GET", `/connectors/${names.connector}/config`)),
    name: connector,
    "connector.class": flow.standby.sinkClass,
    topics: flow.copy,
    topic2TableMap: `${flow.copy}=${table}`,
  });
  const landed = await flow.landed();
  const committed = async (): Promise<boolean> => {
    const commits = await flow.commitsOnTarget(`connect-${connector}`);
    return records.every(({ id, partition }) => (commits.get(partition) ?? 0n) > (landed.get(id) ?? 2n ** 63n));
  };
  await waitFor(`${connector} to commit the copies`, committed, { intervalMs: 400 });
  const rows = await lab.clickhouse.rows<{ id: string }>(`SELECT id FROM ${qualifiedTable}_copy`);
  assert.deepEqual(rows.map(({ id }) => id).sort(), records.map(({ id }) => id).sort());
  return {
    connections: connectionsOf(flow, flow.standby.workerUrl),
    pipeline: {
      kafka: { connection: "standby", topic: flow.copy },
      mirror: { from: "primary", ...namesOf(flow) },
      consumer: { connection: "workers", connector },
      sink: { connection: "warehouse", database: names.database, table },
      ...BY_ID,
    },
  };
}
