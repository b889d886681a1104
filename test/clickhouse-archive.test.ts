import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { waitFor } from "@/lab/wait";
import type { Run } from "@/lib/model/run";
import { Bench, type Incident } from "./support/bench";
import { configFor } from "./support/config";
import { doctorOn, issuesIn, unpassed } from "./support/doctor";
import { writtenTo, type Subject } from "./support/node-writes";
import { countsOf, placesIn, placesOf, runOn } from "./support/run";

// A view of a system log stands in for an archive that is fed as the rows are logged. A table is one that was copied once.

const DATABASE = `archive_${randomBytes(3).toString("hex")}`;
const NO_LOGS = "rowtrace_no_logs";

type Logs = Record<string, string>;

const bench = new Bench();
let drop: Incident;
let archives = 0;

beforeAll(async () => {
  for (const node of bench.lab.nodes) await node.run(`CREATE DATABASE ${DATABASE}`);
  // Rowtrace runs no view that has a table function, so the logs are all that it has.
  drop = await bench.refusedBatch("archive", { viewFilter: "0 IN (SELECT number FROM numbers(1))" });
  await flush();
});

afterAll(async () => {
  for (const node of bench.lab.nodes) await node.run(`DROP DATABASE ${DATABASE}`);
});

const flush = () => Promise.all(bench.lab.nodes.map((node) => node.flushLogs()));

/** `select` gets a log's name, and gives the rows of its archive. */
async function archive(
  kind: "view" | "table",
  select: (log: string) => string,
  nodes = bench.lab.nodes,
): Promise<Logs> {
  const number = ++archives;
  const logs: Logs = {};
  for (const [key, log] of Object.entries({ query: "query_log", part: "part_log", views: "query_views_log" })) {
    const name = (logs[key] = `${DATABASE}.${log}_${number}`);
    const head =
      kind === "view"
        ? `CREATE VIEW ${name} DEFINER = CURRENT_USER SQL SECURITY DEFINER`
        : `CREATE TABLE ${name} ENGINE = MergeTree ORDER BY event_time`;
    for (const node of nodes) await node.run(`${head} AS ${select(log)}`);
  }
  return logs;
}

const all = (log: string): string => `SELECT * FROM system.${log} WHERE event_time > now() - 600`;
const twice = (log: string): string => `${all(log)} UNION ALL ${all(log)}`;
const ofEveryNode = (log: string): string => all(log).replace(/system\.\w+/, "clusterAllReplicas(default, $&)");

async function distributed(): Promise<Logs> {
  const logs = await archive("view", all);
  for (const [key, name] of Object.entries(logs)) {
    logs[key] = `${name}_all`;
    await bench.lab.clickhouse.run(
      `CREATE TABLE ${name}_all AS ${name} ENGINE = Distributed(default, ${name.replace(".", ", ")})`,
    );
  }
  return logs;
}

/** With no identity, the logs alone decide. */
const byLogs = (subject: Subject, logs: Logs, username = NO_LOGS): Promise<Run> =>
  runOn(subject, {
    clickhouse: { logs, username },
    pipeline: { identity: undefined, eventTime: undefined, ...consumerOf(subject) },
  });

const consumerOf = ({ pipeline }: Subject): object =>
  pipeline === drop.pipeline ? {} : { consumer: { group: pipeline.names.group } };

const adviceIn = (run: Run): string =>
  run.stages
    .flatMap(({ findings }) => findings.map(({ detail, nextStep }) => `${detail} ${nextStep ?? ""}`))
    .join("\n");

test("with no cluster named, rows that went to another shard are found", async () => {
  const subject = await writtenTo(bench, bench.lab.nodes, "other-shard");
  const ask = (cluster?: string) => runOn(subject, { clickhouse: { cluster }, pipeline: consumerOf(subject) });
  const [unnamed, alone] = await Promise.all([ask(), ask("none")]);

  expect(countsOf(unnamed)).toEqual({ total: 2, present: 2 });
  expect(alone.evidence.filter(({ text }) => text.includes("cluster"))).toEqual([]);
});

describe.concurrent("an archive", () => {
  test.each<[string, () => Promise<Logs>, string?]>([
    ["on each node, with every row twice", () => archive("view", twice)],
    ["behind a Distributed table on one node", distributed],
    ["of all nodes on each, beside the system logs", () => archive("table", ofEveryNode), "rowtrace_readonly1"],
  ])("%s gives the exact answer", async (_, make, username) => {
    const run = await byLogs(drop, await make(), username);

    expect(run.evidence.flatMap(({ error }) => error ?? [])).toEqual([]);
    expect(countsOf(run)).toEqual({ total: 11, present: 8, lost: 3 });
    expect(placesIn(run, "lost")).toEqual(placesOf(drop.batch));
  });

  test("that lags proves what it has, and calls nothing lost", async () => {
    const logs = await archive("table", all);
    const run = await byLogs(drop, logs);

    expect(countsOf(run)).toEqual({ total: 11, present: 8, unknown: 3 });
    expect(adviceIn(run)).toContain(`${logs.query ?? ""} had not caught up`);
    expect(adviceIn(run)).toContain(`GRANT SELECT ON system.query_log TO ${NO_LOGS}`);
  });

  test("that has stopped, or lacks the inserts, does not pass doctor", { tags: "long" }, async () => {
    const examine = async (logs: Promise<Logs>) =>
      doctorOn(configFor(drop.pipeline, { clickhouse: { logs: await logs, username: NO_LOGS } }));
    const without = (rows: string) => (log: string) => all(log) + (log === "query_log" ? ` AND NOT (${rows})` : "");
    const [stopped, holed] = await Promise.all([
      examine(archive("table", without("event_time > now() - 60"))),
      examine(
        archive("view", without(`Settings['insert_deduplication_token'] LIKE '${drop.pipeline.names.topic}-0-%'`)),
      ),
    ]);

    expect(unpassed(stopped)).toMatchObject({ "clickhouse.logs": "warning", "clickhouse.ledger": "warning" });
    expect(issuesIn(stopped, "warning")).toContainEqual(expect.stringMatching(/is (empty|.* old)\..*Copy every row/));
    expect(unpassed(holed)).toMatchObject({ "clickhouse.parts": "warning" });
    expect(unpassed(holed)["clickhouse.logs"]).toBeUndefined();
  });

  test("with a hole that took in an insert and its merge calls nothing lost", { tags: "long" }, async () => {
    const { clickhouse: node } = bench.lab;
    const subject = await writtenTo(bench, [node, node], "archive-hole");
    const { qualifiedTable, names } = subject.pipeline;
    await node.run(`OPTIMIZE TABLE ${qualifiedTable} FINAL`);
    await node.run(`OPTIMIZE TABLE ${qualifiedTable} FINAL`);
    const listing = `SELECT name FROM system.parts WHERE table = '${names.table}'`;
    await waitFor("the merged parts to go", async () => (await node.rows(listing)).length === 1);
    const inHole: Logs = {
      query_log: `Settings['insert_deduplication_token'] = '${names.topic}-0-1-1'`,
      part_log: "part_name IN ('all_2_2_0', 'all_1_2_1')",
    };
    const logs = await archive("view", (log) => `${all(log)} AND NOT (${inHole[log] ?? "0"})`);

    const run = await byLogs(subject, logs);

    expect(countsOf(run)).toEqual({ total: 2, present: 1, unknown: 1 });
    expect(adviceIn(run)).toContain(`parts that ${logs.part ?? ""} knows nothing of`);
  });

  test("with a hole that took in a second write calls nothing present", { tags: "long" }, async () => {
    const { clickhouse: node } = bench.lab;
    const subject = await writtenTo(bench, [node], "archive-copy");
    const table = subject.pipeline.qualifiedTable;
    await node.run(`INSERT INTO ${table} SELECT * FROM ${table} SETTINGS log_queries = 0`);
    // A later part shows that the missing one is not just waiting to be copied.
    await writtenTo(bench, [node], "archive-later");
    await node.run(`SYSTEM FLUSH LOGS`);
    const logs = await archive("view", (log) => {
      if (log !== "part_log") return all(log);
      const later = `event_time + 120 * (table != '${subject.pipeline.names.table}')`;
      return `${all(log).replace("*", `* REPLACE (${later} AS event_time)`)} AND part_name != 'all_2_2_0'`;
    });

    expect(countsOf(await byLogs(subject, logs))).toEqual({ total: 1, unknown: 1 });
  });

  test(
    "with a hole that took in the drop of a part, merged over since, calls nothing present",
    { tags: "long" },
    async () => {
      const { clickhouse: node } = bench.lab;
      const subject = await writtenTo(bench, [node, node, node], "archive-part");
      const table = subject.pipeline.qualifiedTable;
      await node.run(`ALTER TABLE ${table} DROP PART 'all_2_2_0' SETTINGS log_queries = 0`);
      await node.run(`OPTIMIZE TABLE ${table} FINAL`);
      await flush();
      const logs = await archive("view", (log) => `${all(log)} AND ${log === "part_log" ? "rows > 0" : "1"}`);

      expect(countsOf(await byLogs(subject, logs))).toEqual({ total: 3, unknown: 3 });
    },
  );

  test("calls no record lost that was inserted hours before its timestamp", { tags: "long" }, async () => {
    const { clickhouse: node } = bench.lab;
    const subject = await writtenTo(bench, [node, node], "archive-ahead");
    await flush();
    const [first] = await node.rows<{ id: string }>(
      "SELECT query_id AS id FROM system.query_log WHERE Settings['insert_deduplication_token'] = {token:String}",
      { token: `${subject.pipeline.names.topic}-0-0-0` },
    );
    const times = ["event_time", "event_time_microseconds"];
    const moved: Record<string, string[]> = { part_log: times, query_log: [...times, "query_start_time_microseconds"] };
    const earlier = (time: string): string => `${time} - toIntervalHour(8 * (query_id = '${first?.id}')) AS ${time}`;
    const logs = await archive("view", (log) =>
      moved[log] ? `SELECT * REPLACE (${moved[log].map(earlier).join()}) FROM (${all(log)})` : all(log),
    );

    const run = await byLogs(subject, logs);

    expect(countsOf(run)).toEqual({ total: 2, present: 1, unknown: 1 });
    expect(adviceIn(run)).toContain("older than the logs that were read");

    // Logs that begin after the table did, and before its last ALTER, do not show that it had no earlier insert.
    await node.run(`ALTER TABLE ${subject.pipeline.qualifiedTable} ADD COLUMN added UInt8`);
    await node.run(`OPTIMIZE TABLE ${subject.pipeline.qualifiedTable} FINAL`);
    await flush();
    const expired: Logs = { query_log: `query_kind = 'Create' OR query_id = '${first?.id}'` };
    const short = await archive("view", (log) =>
      log === "part_log" ? `SELECT * FROM ${logs.part}` : `${all(log)} AND NOT (${expired[log] ?? "0"})`,
    );
    expect(countsOf(await byLogs(subject, short))).toEqual({ total: 2, present: 1, unknown: 1 });
  });

  test.for([
    ["logged", "0"],
    ["in the hole too", "query_kind = 'Drop'"],
  ])("that lacks an insert calls nothing lost where the drop of its rows is %s", { tags: "long" }, async ([, drop]) => {
    const { clickhouse: node } = bench.lab;
    const subject = await writtenTo(bench, [node], "archive-both");
    const { pipeline } = subject;
    await node.run(`TRUNCATE TABLE ${pipeline.qualifiedTable}`);
    // An insert that fails shows that the archive has the topic's inserts.
    const refused = `INSERT INTO ${pipeline.qualifiedTable} (id) SETTINGS insert_deduplication_token = '${pipeline.names.topic}-1-0-0' SELECT throwIf(1)`;
    await expect(node.run(refused)).rejects.toThrow("throwIf");
    await flush();
    const inHole: Logs = {
      query_log: `Settings['insert_deduplication_token'] = '${pipeline.names.topic}-0-0-0' OR ${drop}`,
      part_log: `table = '${pipeline.names.table}'`,
    };
    const logs = await archive("view", (log) => `${all(log)} AND NOT (${inHole[log] ?? "0"})`);
    const listing = `SELECT name FROM system.parts WHERE table = '${pipeline.names.table}' AND rows > 0`;
    await waitFor("the dropped part to go", async () => (await node.rows(listing)).length === 0);

    const run = await byLogs(subject, logs);

    expect(countsOf(run)).toEqual({ total: 1, unknown: 1 });
    expect(run.offsetMap[0]?.segments[0]?.reason).toContain("Rows were deleted");
  });

  test("with a hole that took in the first of two writes calls nothing present", { tags: "long" }, async () => {
    const { clickhouse: node } = bench.lab;
    await writtenTo(bench, [node], "archive-earlier");
    const subject = await writtenTo(bench, [node], "archive-first");
    const { qualifiedTable: table, names } = subject.pipeline;
    await node.run(`SYSTEM STOP MERGES ${table}`);
    await node.run(
      `INSERT INTO ${table} SETTINGS insert_deduplication_token = '${names.topic}-0-0-0' SELECT * FROM ${table}`,
    );
    await flush();
    const [first] = await node.rows<{ id: string }>(
      `SELECT query_id AS id FROM system.part_log WHERE table = '${names.table}' AND part_name = 'all_1_1_0'`,
    );
    // Rows on either side show that the missing ones are neither older than the archive nor waiting to be copied.
    const moved = (by: number) =>
      `SELECT * REPLACE (event_time + ${by} AS event_time, event_time_microseconds + ${by} AS event_time_microseconds) FROM system.part_log WHERE table != '${names.table}'`;
    const logs = await archive("view", (log) => {
      const kept = `${all(log)} AND ${log === "query_views_log" ? "initial_" : ""}query_id != '${first?.id}'`;
      return log === "part_log" ? [kept, moved(-120), moved(120)].join(" UNION ALL ") : kept;
    });

    expect(countsOf(await byLogs(subject, logs))).toEqual({ total: 1, unknown: 1 });
  });

  test("that lacks a node calls nothing lost, though its parts have the same names", { tags: "long" }, async () => {
    const subject = await writtenTo(bench, bench.lab.nodes, "archive-node");
    const [partial, whole] = await Promise.all([
      byLogs(subject, await archive("view", all, [bench.lab.clickhouse])),
      byLogs(subject, await archive("view", all)),
    ]);

    expect(countsOf(partial)).toEqual({ total: 2, present: 1, unknown: 1 });
    expect(countsOf(whole)).toEqual({ total: 2, present: 2 });
  });

  test("that lacks every trace of what emptied the table calls nothing present", { tags: "long" }, async () => {
    const subject = await writtenTo(bench, [bench.lab.clickhouse], "archive-drop");
    await bench.lab.clickhouse.run(`TRUNCATE TABLE ${subject.pipeline.qualifiedTable}`);
    await flush();
    const kept: Logs = { query_log: "query_kind != 'Drop'", part_log: "rows > 0" };
    const logs = await archive("view", (log) => `${all(log)} AND ${kept[log] ?? "1"}`);

    const run = await byLogs(subject, logs);

    expect(countsOf(run)).toEqual({ total: 1, unknown: 1 });
    expect(adviceIn(run)).toContain(`${logs.query ?? ""} has no statement that removed them`);
  });

  test(
    "that lacks a drop on one shard does not take another shard's older block for the dropped one",
    { tags: "long" },
    async () => {
      const subject = await writtenTo(bench, [bench.lab.clickhouse], "archive-shard");
      const { qualifiedTable, names } = subject.pipeline;
      const [, other] = bench.lab.nodes;
      // Left out of the archive, this stands for a part that is older than it. The merge hides the part's age.
      await other?.run(`INSERT INTO ${qualifiedTable} (id) SETTINGS async_insert = 0 VALUES (1), (2)`);
      await other?.run(`OPTIMIZE TABLE ${qualifiedTable} FINAL`);
      await bench.lab.clickhouse.run(`TRUNCATE TABLE ${qualifiedTable}`);
      await flush();
      const lacking: Logs = {
        query_log: "query_kind = 'Drop'",
        part_log: `table = '${names.table}' AND event_type = 'NewPart' AND rows IN (0, 2)`,
      };
      const rows = (log: string): string => `${all(log)} AND NOT (${lacking[log] ?? "0"})`;
      const anonymous = (log: string): string => rows(log).replace("*", "* EXCEPT ('^hostname|^path_on_disk')");

      const [named, nameless] = await Promise.all([
        byLogs(subject, await archive("view", rows)),
        byLogs(subject, await archive("view", anonymous)),
      ]);

      expect([named, nameless].map(countsOf)).toEqual([1, 1].map((total) => ({ total, unknown: total })));
      expect(adviceIn(named)).toContain("has no statement that removed them");
      expect(adviceIn(nameless)).toContain("Copy `hostname` and `path_on_disk` into");
    },
  );

  test.each<[string, () => Promise<Logs>, string]>([
    [
      "lacks a column",
      () => archive("view", (log) => `SELECT * EXCEPT (Settings) FROM system.${log}`),
      "lacks `Settings`",
    ],
    [
      "has coarser times",
      () => archive("view", (log) => `SELECT * REPLACE (event_time AS event_time_microseconds) FROM system.${log}`),
      "DateTime64(6)",
    ],
    ["is not there", () => Promise.resolve({ part: `${DATABASE}.absent` }), "Correct `logs.part`"],
    [
      "is denied",
      async () => {
        await bench.lab.clickhouse.run("CREATE DATABASE IF NOT EXISTS denied");
        await bench.lab.clickhouse.run(
          "CREATE VIEW IF NOT EXISTS denied.`query-log` AS SELECT * FROM system.query_log",
        );
        return { query: "denied.`query-log`" };
      },
      `Run \`GRANT SELECT ON denied."query-log" TO ${NO_LOGS}\`.`,
    ],
  ])("that %s decides nothing, and says what to mend", async (_, make, advice) => {
    const run = await byLogs(drop, await make());

    expect(countsOf(run)).toEqual({ total: 11, unknown: 11 });
    expect(adviceIn(run)).toContain(advice);
  });
});
