import { expect, test } from "vitest";
import { orders } from "@/lab";
import { DAY_MS, utcDayId } from "@/lab/harness/orders";
import { NO_DEDUPLICATION } from "@/lab/harness/table-options";
import { Bench } from "./support/bench";
import { batch, OwnWriter, rowLike, rowOf } from "./support/own-writer";
import { countsOf, findingsOf, runOn } from "./support/run";

const bench = new Bench();
const NO_IDENTITY = { pipeline: { identity: undefined } };

test("a partition that a user without query logging drops is not called present", async () => {
  const pipeline = await bench.pipeline("unlogged-drop");
  const earlierMs = Date.now() - 3 * DAY_MS;
  const window = await pipeline.window(async () => {
    await pipeline.deliver([...orders(3, earlierMs), ...orders(8)]);
  });
  const { clickhouse } = bench.lab;
  await pipeline.syncReplicas();
  await clickhouse.run(
    `ALTER TABLE ${pipeline.qualifiedTable} DROP PARTITION ${utcDayId(earlierMs)} SETTINGS log_queries = 0, alter_sync = 2`,
  );

  const [withIds, withoutIds] = await Promise.all([
    runOn({ pipeline, window }),
    runOn({ pipeline, window }, NO_IDENTITY),
  ]);
  expect(countsOf(withIds)).toEqual({ total: 11, present: 8, removed: 3 });
  expect(JSON.stringify(findingsOf(withIds, "partition"))).toContain("that query_log does not show");
  expect([withoutIds.outcome, countsOf(withoutIds)]).toEqual(["cannot-tell", { total: 11, present: 8, unknown: 3 }]);
});

test("a backup or a drop of old days casts no doubt, and a partition that is attached from it is not called free of copies", async () => {
  const pipeline = await bench.pipeline("attached");
  const nowMs = Date.now();
  const window = await pipeline.window(async () => {
    await pipeline.deliver(orders(8, nowMs));
  });
  const [table, backup] = [pipeline.qualifiedTable, `${pipeline.qualifiedTable}_backup`];
  const { clickhouse } = bench.lab;
  const countsAfter = async (...statements: string[]) => {
    for (const statement of statements) await clickhouse.run(statement);
    await clickhouse.flushLogs();
    return countsOf(await runOn({ pipeline, window }, NO_IDENTITY));
  };
  const day = `PARTITION ${utcDayId(nowMs)}`;
  await clickhouse.run(`CREATE TABLE ${backup} AS ${table} ${NO_DEDUPLICATION}`);
  const routine = await countsAfter(
    `ALTER TABLE ${backup} ATTACH ${day} FROM ${table}`,
    `ALTER TABLE ${backup} REPLACE ${day} FROM ${table}`,
    `ALTER TABLE ${table} DROP PARTITION 20200101, DROP PARTITION 20200102`,
  );
  expect(routine).toEqual({ total: 8, present: 8 });
  const attach = `ALTER TABLE ${table} ATTACH ${day} FROM ${backup} SETTINGS log_queries = 0`;
  expect(await countsAfter(attach)).toEqual({ total: 8, unknown: 8 });
  expect(countsOf(await runOn({ pipeline, window }))).toEqual({ total: 8, present: 8, duplicates: 8 });
});

test("a logged ATTACH casts doubt on copies, since a plain table logs no part for it", async () => {
  const writer = await OwnWriter.start(bench, "logged-attach", NO_DEDUPLICATION);
  const { clickhouse } = bench.lab;
  const [table, eventTimeMs] = [writer.pipeline.qualifiedTable, Date.now()];
  await writer.deliver(batch(2, { eventTimeMs }));
  await clickhouse.run(`ALTER TABLE ${table} ATTACH PARTITION ${utcDayId(eventTimeMs)}`);
  expect(countsOf(await writer.run(NO_IDENTITY))).toEqual({ total: 2, unknown: 2 });
});

test("a second write that query_log lacks is not called free of copies", async () => {
  const writer = await OwnWriter.start(bench, "unlogged-copy", NO_DEDUPLICATION);
  await writer.deliver(batch(2));
  const table = writer.pipeline.qualifiedTable;
  await bench.lab.clickhouse.run(`INSERT INTO ${table} SETTINGS log_queries = 0 SELECT * FROM ${table}`);
  expect(countsOf(await writer.run(NO_IDENTITY))).toEqual({ total: 2, unknown: 2 });
});

test("another writer's rows leave a run with no ids green, unless one has the sorting key of another", async () => {
  const writer = await OwnWriter.start(bench, "second-writer", NO_DEDUPLICATION);
  const table = writer.pipeline.qualifiedTable;
  await bench.lab.clickhouse.run(`ALTER TABLE ${table} ADD COLUMN inserted DateTime64(9) DEFAULT now64(9)`);
  const records = await writer.deliver(batch(3));
  await writer.insert(records.map((record) => rowLike({ ...record, id: `7${record.id.slice(2)}` })));
  const shared = await writer.run(NO_IDENTITY);
  expect([shared.outcome, countsOf(shared)]).toEqual(["all-accounted-for", { total: 3, present: 3 }]);

  await writer.insert(records.slice(0, 1).map((record) => rowLike({ ...record, fields: { currency: "XXX" } })));
  const doubled = await writer.run(NO_IDENTITY);
  expect([doubled.outcome, countsOf(doubled)]).toEqual(["cannot-tell", { total: 3, unknown: 3 }]);
});

test("the rows of a part that was detached unlogged, between two others, are not called lost", async () => {
  const writer = await OwnWriter.start(
    bench,
    "detached",
    `${NO_DEDUPLICATION} SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1`,
  );
  const { pipeline } = writer;
  const records = await pipeline.produce(batch(3));
  for (const record of records) await writer.insert([rowOf(record)]);
  await writer.commit();
  const { clickhouse } = bench.lab;
  const table = pipeline.qualifiedTable;
  const [middle] = await clickhouse.rows<{ part: string }>(
    `SELECT _part AS part FROM ${table} WHERE id = ${records[1]?.id}`,
  );
  await pipeline.syncReplicas();
  await clickhouse.run(`ALTER TABLE ${table} DETACH PART '${middle?.part}' SETTINGS log_queries = 0, alter_sync = 2`);
  expect(countsOf(await writer.run())).toEqual({ total: 3, present: 2, unknown: 1 });
});

test("a part that was dropped unlogged is not called present once its neighbours are merged", async () => {
  const unmerged = `${NO_DEDUPLICATION} SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1`;
  const writer = await OwnWriter.start(bench, "merged-over", unmerged);
  const eventTimeMs = Date.now();
  const ids: string[] = [];
  for (let insert = 0; insert < 3; insert++) ids.push((await writer.deliver(batch(1, { eventTimeMs })))[0]?.id ?? "");
  const { clickhouse } = bench.lab;
  const table = writer.pipeline.qualifiedTable;
  const [middle] = await clickhouse.rows<{ part: string }>(`SELECT _part AS part FROM ${table} WHERE id = ${ids[1]}`);
  await writer.pipeline.syncReplicas();
  await clickhouse.run(`ALTER TABLE ${table} DROP PART '${middle?.part}' SETTINGS log_queries = 0, alter_sync = 2`);
  await clickhouse.run(`OPTIMIZE TABLE ${table} FINAL SETTINGS alter_sync = 2, optimize_throw_if_noop = 1`);
  expect(countsOf(await writer.run(NO_IDENTITY))).toEqual({ total: 3, unknown: 3 });
});
