import { expect, test } from "vitest";
import { batchOfThree, order, UNPARSABLE, type Produced } from "@/lab";
import { FAULTY_PARTITION } from "@/lab/harness/orders";
import { Bench } from "./support/bench";
import { findingsOf, placesIn, placesOf, runOn } from "./support/run";

const bench = new Bench({ oneNode: true });

test("a record from a clock that runs ahead does not hide a drop behind it", async () => {
  const pipeline = await bench.pipeline("fast-clock", { connector: { "errors.tolerance": "all" } });
  let dropped: Produced[] = [];
  const window = await pipeline.window(async () => {
    await pipeline.produce([order(FAULTY_PARTITION)], () => Date.now() + 30 * 60_000);
    await pipeline.settle();
    dropped = await pipeline.deliver(batchOfThree(UNPARSABLE));
  });

  const run = await runOn({ pipeline, window });

  expect(placesIn(run, "lost")).toEqual(placesOf(dropped));
  expect(findingsOf(run, "kafka").map(({ rule }) => rule)).toEqual([
    "kafka.timestamps-out-of-order",
    "kafka.weak-durability",
  ]);
});
