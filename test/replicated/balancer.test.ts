import { expect, onTestFinished, test } from "vitest";
import { orders, type Pipeline, type TimeWindow } from "@/lab";
import { secondNode } from "@/lab/harness/replicas";
import { waitFor } from "@/lab/wait";
import { Bench } from "../support/bench";
import { countsOf, evidenceTitled, runOn } from "../support/run";

const bench = new Bench();

function throughBalancer(more: object = {}) {
  const { balancerUrl: url, reader } = bench.lab.endpoints.clickhouse;
  expect(url, "a lab with replicas: npm run lab -- up --clickhouse 25.8").toBeDefined();
  return { url, username: `${reader.username}_readonly1`, ...more };
}

async function untilLastAnswered(node: string): Promise<void> {
  const { url = "", username } = throughBalancer();
  const headers = { authorization: `Basic ${btoa(`${username}:${bench.lab.endpoints.clickhouse.reader.password}`)}` };
  const portAt = async (address: string) =>
    (await fetch(address, { method: "POST", headers, body: "SELECT tcpPort()" })).text();
  await waitFor(`the turn of ${node}`, async () => (await portAt(url)) === (await portAt(node)));
}

/** The inserts name no offsets, so only the ids can decide. */
async function byIdsAlone(label: string, fault: (pipeline: Pipeline) => Promise<unknown>, sharded = false) {
  const pipeline = await bench.pipeline(label, { sharded, connector: { ignorePartitionsWhenBatching: "true" } });
  const window: TimeWindow = await pipeline.window(async () => {
    await pipeline.syncReplicas();
    await fault(pipeline);
    await pipeline.deliver(orders(16));
  });
  return { pipeline, window };
}

test("with no cluster, a query that the balancer sends to a lagging replica makes no row lost", async () => {
  const lagging = secondNode(bench.lab);
  const subject = await byIdsAlone("lagging", ({ qualifiedTable }) =>
    lagging.run(`SYSTEM STOP FETCHES ${qualifiedTable}`),
  );
  onTestFinished(async () => {
    await lagging.run(`SYSTEM START FETCHES ${subject.pipeline.qualifiedTable}`);
  });

  const answers: string[] = [];
  // Which replica a run keeps to depends on whose turn it is.
  for (const { url } of bench.lab.nodes) {
    await untilLastAnswered(url);
    answers.push(JSON.stringify(countsOf(await runOn(subject, { clickhouse: throughBalancer({ cluster: "none" }) }))));
  }
  expect(answers.sort()).toEqual(['{"total":16,"present":16}', '{"total":16,"unknown":16}']);
});

test("a user who may not see the cluster has no row called lost", async () => {
  const subject = await byIdsAlone("hidden-shards", () => Promise.resolve(), true);
  const plain = `${subject.pipeline.qualifiedTable}_plain`;
  await subject.pipeline.onEveryNode(
    `CREATE TABLE ${plain} ENGINE = MergeTree ORDER BY id AS SELECT * FROM ${subject.pipeline.qualifiedTable}`,
  );
  const user = { username: `blind_${subject.pipeline.names.table}`, password: "only-the-table" };
  await subject.pipeline.onEveryNode(`CREATE USER ${user.username} IDENTIFIED BY '${user.password}'`);
  await subject.pipeline.onEveryNode(`GRANT SELECT ON *.* TO ${user.username}`);
  await subject.pipeline.onEveryNode(`REVOKE SELECT ON system.clusters FROM ${user.username}`);

  const sink = { connection: "warehouse", database: "shop", table: `${subject.pipeline.names.table}_plain` };
  const consumer = { group: subject.pipeline.names.group };
  const run = await runOn(subject, {
    clickhouse: throughBalancer({ ...user, cluster: undefined }),
    pipeline: { sink, consumer },
  });
  expect(countsOf(run).lost).toBeUndefined();
  expect(JSON.stringify(run.stages)).toContain("may not see whether the server has other nodes");
});

test("the table's rows are counted once, however many replicas hold them", async () => {
  const subject = await byIdsAlone("counted", () => Promise.resolve());
  await subject.pipeline.syncReplicas();
  const run = await runOn(subject, { clickhouse: throughBalancer() });
  expect(countsOf(run)).toEqual({ total: 16, present: 16 });
  const { columns, rows } = evidenceTitled(run, "Table partitions");
  const held = rows.reduce((sum, row) => sum + Number(row[columns.indexOf("total_rows")]), 0);
  expect(held).toBe(subject.pipeline.produced.length);
});

test("with no cluster, a replica that has yet to carry out a drop makes no row present", async () => {
  const lagging = secondNode(bench.lab);
  const subject = await byIdsAlone("stale", () => Promise.resolve());
  const { qualifiedTable: table } = subject.pipeline;
  await subject.pipeline.syncReplicas();
  await lagging.run(`SYSTEM STOP REPLICATION QUEUES ${table}`);
  onTestFinished(async () => {
    await lagging.run(`SYSTEM START REPLICATION QUEUES ${table}`);
  });
  await bench.lab.clickhouse.run(`TRUNCATE TABLE ${table}`);
  await lagging.run(`SYSTEM SYNC REPLICA ${table} PULL`);
  const run = await runOn(subject, { clickhouse: { url: lagging.url, cluster: "none" } });
  expect(countsOf(run)).toEqual({ total: 16, unknown: 16 });
  expect(JSON.stringify(run.stages)).toContain("has yet to carry out a drop");
});
