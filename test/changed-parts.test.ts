import { expect, test } from "vitest";
import { orders } from "@/lab";
import { DAY_MS, utcDayId } from "@/lab/harness/orders";
import { NO_DEDUPLICATION } from "@/lab/harness/table-options";
import { Bench } from "./support/bench";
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

test("a backup casts no doubt, and a partition that is attached from it is not called free of copies", async () => {
  const pipeline = await bench.pipeline("attached");
  const nowMs = Date.now();
  const window = await pipeline.window(async () => {
    await pipeline.deliver(orders(8, nowMs));
  });
  const [table, backup] = [pipeline.qualifiedTable, `${pipeline.qualifiedTable}_backup`];
  const { clickhouse } = bench.lab;
  const attach = async (to: string, from: string) => {
    await clickhouse.run(`ALTER TABLE ${to} ATTACH PARTITION ${utcDayId(nowMs)} FROM ${from}`);
    await clickhouse.flushLogs();
    return runOn({ pipeline, window }, NO_IDENTITY);
  };
  await clickhouse.run(`CREATE TABLE ${backup} AS ${table} ${NO_DEDUPLICATION}`);
  expect(countsOf(await attach(backup, table))).toEqual({ total: 8, present: 8 });
  expect(countsOf(await attach(table, backup))).toEqual({ total: 8, unknown: 8 });
  expect(countsOf(await runOn({ pipeline, window }))).toEqual({ total: 8, present: 8, duplicates: 8 });
});
