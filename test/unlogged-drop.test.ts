import { expect, test } from "vitest";
import { orders } from "@/lab";
import { DAY_MS, utcDayId } from "@/lab/harness/orders";
import { Bench } from "./support/bench";
import { countsOf, findingsOf, runOn } from "./support/run";

const bench = new Bench({ oneNode: true });

test("a partition that a user without query logging drops is not called present", async () => {
  const pipeline = await bench.pipeline("unlogged-drop");
  const earlierMs = Date.now() - 3 * DAY_MS;
  const window = await pipeline.window(async () => {
    await pipeline.deliver([...orders(3, earlierMs), ...orders(8)]);
  });
  const { clickhouse } = bench.lab;
  await clickhouse.run(
    `ALTER TABLE ${pipeline.qualifiedTable} DROP PARTITION ${utcDayId(earlierMs)} SETTINGS log_queries = 0`,
  );

  const [withIds, withoutIds] = await Promise.all([
    runOn({ pipeline, window }),
    runOn({ pipeline, window }, { pipeline: { identity: undefined } }),
  ]);
  expect(countsOf(withIds)).toEqual({ total: 11, present: 8, removed: 3 });
  expect(JSON.stringify(findingsOf(withIds, "partition"))).toContain("that query_log does not show");
  expect([withoutIds.outcome, countsOf(withoutIds)]).toEqual(["cannot-tell", { total: 11, present: 8, unknown: 3 }]);
});
