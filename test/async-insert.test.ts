import { expect, test } from "vitest";
import { orders } from "@/lab";
import { Bench } from "./support/bench";
import { countsOf, findingsOf, runOn } from "./support/run";

const bench = new Bench({ oneNode: true });

// The lab's ClickHouse runs these synchronously, so this covers the detection and not a real queue.
test("a connector that inserts asynchronously is judged by its ids alone", async () => {
  const connector = { clickhouseSettings: "date_time_input_format=best_effort,async_insert=1" };
  const pipeline = await bench.pipeline("async", { connector });
  const window = await pipeline.window(async () => {
    await pipeline.deliver(orders(8));
  });

  const withIds = await runOn({ pipeline, window });
  expect(countsOf(withIds)).toEqual({ total: 8, present: 8 });
  expect(findingsOf(withIds, "insert")).toMatchObject([{ rule: "insert.asynchronous", effect: "unknown" }]);

  const withoutIds = await runOn({ pipeline, window }, { pipeline: { identity: undefined } });
  expect([withoutIds.outcome, countsOf(withoutIds)]).toEqual(["cannot-tell", { total: 8, unknown: 8 }]);
});
