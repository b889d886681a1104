import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import type { ClickHouseNode } from "../clients/clickhouse";
import { servicePath } from "../paths";
import { CLICKHOUSE_SERVICES, startNode, stopNode } from "../services/clickhouse";
import { servicePid } from "../services/processes";
import { succeeds, waitFor } from "../wait";
import type { Lab } from "./connections";
import type { Pipeline, Produced } from "./pipeline";
import type { Bench } from "./scenario";

const [FIRST_SERVICE = "", SECOND_SERVICE = ""] = CLICKHOUSE_SERVICES;

export function secondNode({ nodes: [, second] }: Lab): ClickHouseNode {
  assert.ok(second, "The lab has no second node.");
  return second;
}

/** Keeps a replica from fetching the others' parts, until cleanup at the latest. */
export async function stopFetches(bench: Bench, pipeline: Pipeline, node: ClickHouseNode): Promise<void> {
  await pipeline.syncReplicas();
  await node.run(`SYSTEM STOP FETCHES ${pipeline.qualifiedTable}`);
  bench.onCleanup(() => node.run(`SYSTEM START FETCHES ${pipeline.qualifiedTable}`));
}

/** A column of the table's row in system.replicas. */
export async function replicaState({ names }: Pipeline, node: ClickHouseNode, column: string): Promise<number> {
  const sql = `SELECT toUInt32(${column}) AS value FROM system.replicas WHERE table = {table:String}`;
  return (await node.rows<{ value: number }>(sql, { table: names.table }))[0]?.value ?? 0;
}

/** Stops the second node until cleanup. */
export async function stopSecondNode({ lab, onCleanup }: Bench): Promise<void> {
  onCleanup(async () => {
    if (servicePid(SECOND_SERVICE) === undefined) await startNode(SECOND_SERVICE, secondNode(lab));
  });
  await stopNode(SECOND_SERVICE);
  await assert.rejects(secondNode(lab).ping());
}

/** Stops the second node, and takes it out of the cluster and of the table's replicas. Its logs go with it. */
export async function retireSecondNode(bench: Bench, pipeline: Pipeline): Promise<void> {
  const { clickhouse } = bench.lab;
  const [{ port } = { port: 0 }] = await secondNode(bench.lab).rows<{ port: number }>("SELECT tcpPort() AS port");
  // Otherwise the replica counts as active until its session in Keeper has run out. It is not logged, since an
  // archive would get the statement or not as the last flush falls.
  await secondNode(bench.lab).run(`DETACH TABLE ${pipeline.qualifiedTable} PERMANENTLY SYNC SETTINGS log_queries = 0`);
  await stopSecondNode(bench);
  const file = servicePath(FIRST_SERVICE, "config.xml");
  const whole = fs.readFileSync(file, "utf8");
  const configure = async (xml: string): Promise<void> => {
    fs.writeFileSync(file, xml);
    await clickhouse.run("SYSTEM RELOAD CONFIG");
  };
  bench.onCleanup(() => configure(whole));
  const replica = `<replica><host>[^<]+</host><port>${port}</port></replica>`;
  await configure(whole.replace(new RegExp(`<shard>${replica}</shard>|${replica}`, "g"), ""));
  await waitFor("Keeper to let the replica go", () =>
    succeeds(clickhouse.run(`SYSTEM DROP REPLICA '${SECOND_SERVICE}' FROM TABLE ${pipeline.qualifiedTable}`)),
  );
  assert.equal(await replicaState(pipeline, clickhouse, "total_replicas"), 1);
}

/** The data file of the one part that holds these records, and no others. */
export async function dataFileOf(pipeline: Pipeline, node: ClickHouseNode, records: Produced[]): Promise<string> {
  const parts = await node.rows<{ path: string; rows: string }>(
    `SELECT path, rows FROM system.parts WHERE table = {table:String} AND active
     AND name IN (SELECT _part FROM ${pipeline.qualifiedTable} WHERE id IN (${records.map(({ id }) => id).join()}))`,
    { table: pipeline.names.table },
  );
  assert.deepEqual(
    parts.map(({ rows }) => Number(rows)),
    [records.length],
  );
  return path.join(parts[0]?.path ?? "", "data.bin");
}
