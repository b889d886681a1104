// @module-tag long
import fs from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { allow, documentedGrants, kafkaUser, orders, type Grant, type Pipeline } from "@/lab";
import { orderColumns } from "@/lab/harness/orders";
import { takesWildcardGrants } from "@/lab/versions";
import { Bench } from "./support/bench";
import { configFor } from "./support/config";
import { doctorOn, grantLines, issuesIn, unpassed } from "./support/doctor";
import { terminal } from "./support/kafka-commands";
import { OwnClickHouse } from "./support/own-clickhouse";

const bench = new Bench();
const own = new OwnClickHouse();
let pipeline: Pipeline;

/** The sink inserts into a Null table on the test's own node, and a view fills the table that people query. */
beforeAll(async () => {
  await own.start();
  // The sink does not start on an empty database.
  await own.node.run("CREATE TABLE shop.other (id UInt64) ENGINE = Null");
  pipeline = await bench.pipeline("grants", { deadLetters: true, viewFilter: "1", sinkUrl: own.url });
  const table = pipeline.qualifiedTable;
  // Unmerged, some parts hold only rows that the policy hides.
  await own.node.run(`CREATE TABLE ${table} (${orderColumns("UTC")}) ENGINE = MergeTree ORDER BY id
    SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1`);
  await own.node.run(`CREATE TABLE ${table}_in (${orderColumns("UTC")}) ENGINE = Null`);
  await own.node.run(`CREATE MATERIALIZED VIEW ${table}_view TO ${table} AS SELECT * FROM ${table}_in`);
  await pipeline.deliver(orders(16));
  own.filtered = { username: "filtered", table: pipeline.names.table, condition: "id % 4 != 0" };
});
afterAll(() => own.remove());

const clickhouse = () => ({ url: own.url, ...own.newcomer });

test("a user who may not see the clusters is warned, unless the config says that there is one node", async () => {
  const ask = (cluster?: string) => doctorOn(configFor(pipeline, { clickhouse: { ...clickhouse(), cluster } }));
  const [unnamed, alone] = await Promise.all([ask(), ask("none")]);
  expect(unpassed(unnamed)["clickhouse.nodes"]).toBe("warning");
  expect(grantLines(unnamed)).toContain('GRANT SELECT ON system.clusters TO "new-reader";');
  expect(unpassed(alone)["clickhouse.nodes"]).toBeUndefined();
});

test("a ClickHouse user with no grant is given all of them at once, and passes once they are pasted", async () => {
  const config = configFor(pipeline, { clickhouse: clickhouse() });
  const before = await doctorOn(config);
  const tables = [
    ...["query_log", "part_log", "query_views_log"].map((log) => (takesWildcardGrants() ? `${log}*` : log)),
    "parts",
    "detached_parts",
    "mutations",
    "distribution_queue",
    "clusters",
    "merge_tree_settings",
  ];
  const expected = [`SELECT ON ${pipeline.qualifiedTable}`, "SHOW ON shop.*", "REMOTE ON *.*"];
  expect(grantLines(before).sort()).toEqual(
    [...expected, ...tables.map((table) => `SELECT ON system.${table}`)]
      .map((grant) => `GRANT ${grant} TO "new-reader";`)
      .sort(),
  );
  expect(before.issues).toHaveLength(grantLines(before).length);

  const masked = await doctorOn(configFor(pipeline, { clickhouse: clickhouse(), pipeline: { masked: ["customer"] } }));
  expect(masked.grants).toEqual(before.grants);

  await own.grant(before.grants[0]?.text ?? "");
  const after = await doctorOn(config);
  expect(after.issues).toEqual([]);
  expect(unpassed(after)).toEqual({});
});

test("with those grants, a row policy that hides rows is a problem, and hides none from the next user", async () => {
  const checkup = await doctorOn(configFor(pipeline, { clickhouse: { ...clickhouse(), username: "filtered" } }));
  expect(issuesIn(checkup)).toEqual([expect.stringMatching(/filtered is shown 12 of 16 rows.*row policies/)]);
  expect((await doctorOn(configFor(pipeline, { clickhouse: clickhouse() }))).issues).toEqual([]);
});

test("logs that expire before the topic's records are a warning", async () => {
  // The first flush after a restart sets aside a log whose definition is not the config's, and the TTL with it.
  await own.node.flushLogs();
  await own.node.run("ALTER TABLE system.part_log MODIFY TTL event_date + INTERVAL 2 DAY");
  const checkup = await doctorOn(configFor(pipeline, { clickhouse: { url: own.url } }));
  expect(issuesIn(checkup, "warning")).toEqual([expect.stringMatching(/keeps its logs for 2 days, and .* for 3 days/)]);
});

/** Has a shell read the lines, and applies what each would have. Starting Kafka's tool for each takes too long. */
async function pasteAcls(script: string, principal: string): Promise<Grant[]> {
  const { folder, paste } = terminal();
  fs.writeFileSync(path.join(folder, "kafka-acls.sh"), '#!/bin/sh\necho "$@"\n');
  const pattern = new RegExp(`--add --allow-principal ${principal} --operation (\\w+) --(\\w+) ?(.*)$`);
  const grants = (await paste(script))
    .trim()
    .split("\n")
    .map((line) => {
      const [, operation, on, name] = pattern.exec(line) ?? [];
      return { operation, on, name: name || "kafka-cluster" } as Grant;
    });
  await allow(bench.lab.admin, principal, grants);
  return grants;
}

const sorted = (grants: Grant[]): string[] =>
  grants.map(({ operation, on, name }) => `${operation} ${on} ${name}`).sort();

test("a Kafka user with no ACL is given the documented ones at once, and passes once they are pasted", async () => {
  const { topic, deadLetterTopic, group } = pipeline.names;
  const { principal, connection } = await kafkaUser(bench.lab.admin, []);
  const config = configFor(pipeline, { kafka: connection, clickhouse: { url: own.url } });
  const before = await doctorOn(config);
  expect(unpassed(before)).toMatchObject({ "kafka.partitions": "problem", "kafka.records": "not-tried" });

  const pasted = await pasteAcls(before.grants[0]?.text ?? "", principal);
  expect(sorted(pasted)).toEqual(sorted(documentedGrants([topic, deadLetterTopic ?? ""], [group])));
  expect(issuesIn(before)).toHaveLength(pasted.length);
  expect(issuesIn(await doctorOn(config))).toEqual([]);
});

test("Read is missed on a dead-letter topic that is empty and may be described", async () => {
  const { topic, group } = pipeline.names;
  const name = pipeline.names.deadLetterTopic ?? "";
  const grants = documentedGrants([topic, name], [group]).map((grant): Grant =>
    grant.name === name && grant.operation === "Read" ? { ...grant, operation: "Describe" } : grant,
  );
  const { connection } = await kafkaUser(bench.lab.admin, grants);
  const checkup = await doctorOn(configFor(pipeline, { kafka: connection, clickhouse: { url: own.url } }));
  expect(grantLines(checkup)).toEqual([expect.stringMatching(new RegExp(`--operation Read --topic ${name}$`))]);
});

test("a mirror's ACLs are listed for both ends and for its own topics, and pass once pasted", async () => {
  // One cluster stands for both ends, since only the lab's has ACLs.
  const { topic, group } = pipeline.names;
  const copy = `A.${topic}`;
  await bench.lab.admin.createTopics({ topics: [{ topic: copy, numPartitions: 8 }], waitForLeaders: false });
  const { principal, connection } = await kafkaUser(bench.lab.admin, []);
  const mirror = { to: "standby", sourceAlias: "A", targetAlias: "B", groups: [group] };
  const config = stringify({
    connections: { primary: connection, standby: connection },
    pipelines: { orders: { kafka: { connection: "primary", topic }, mirror } },
  });
  const pasted = await pasteAcls((await doctorOn(config)).grants[0]?.text ?? "", principal);
  const internal = [
    "A.checkpoints.internal",
    "A.heartbeats",
    "mm2-offset-syncs.A.internal",
    "mm2-offset-syncs.B.internal",
  ];
  const reads = internal.map((name): Grant => ({ operation: "Read", on: "topic", name }));
  expect(sorted(pasted)).toEqual(sorted([...documentedGrants([topic, copy], [group]), ...reads]));

  const after = await doctorOn(config);
  expect(issuesIn(after)).toEqual([]);
  expect(unpassed(after)).toEqual({
    "mirror.checkpoints": "warning",
    "mirror.syncs": "warning",
    "mirror.heartbeats": "warning",
  });
});
