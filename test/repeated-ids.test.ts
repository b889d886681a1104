// @module-tag long
import { expect, test } from "vitest";
import { order, orders, UNPARSABLE, type Order } from "@/lab";
import { Bench } from "./support/bench";
import { countsOf, findingsOf, runOn } from "./support/run";

const bench = new Bench({ oneNode: true });
const TOLERANT = { connector: { "errors.tolerance": "all" } };
const WITHOUT_TIME = { pipeline: { eventTime: undefined } };
const SAME = { customer: "ann", sku: "MUG", quantity: 1, currency: "EUR" };

const version = (of: Order, fields: Record<string, unknown>): Order => ({ ...of, fields: { ...SAME, ...fields } });

test("an older row with the same id does not pass for a dropped update, and its replay does", async () => {
  const pipeline = await bench.pipeline("updates", TOLERANT);
  const [first, second] = [order(2), order(2)];
  await pipeline.deliver([first, second].map((one) => version(one, { amount_cents: 100 })));
  const window = await pipeline.window(async () => {
    await pipeline.deliver([
      version(first, { amount_cents: 200 }),
      version(second, { amount_cents: 200, ...UNPARSABLE }),
    ]);
  });
  await pipeline.deliver(orders(8));

  const dropped = await runOn({ pipeline, window }, WITHOUT_TIME);
  expect([dropped.outcome, countsOf(dropped)]).toEqual(["cannot-tell", { total: 2, unknown: 2 }]);

  await pipeline.deliver([first, second].map((one) => version(one, { amount_cents: 200 })));
  expect((await runOn({ pipeline, window }, WITHOUT_TIME)).accounting).toMatchObject({ present: 2, unknown: 0 });
});

test("a record that was produced twice is a duplicate, and another record with its id is not", async () => {
  const pipeline = await bench.pipeline("produced-twice");
  const window = await pipeline.window(async () => {
    const [twice, other] = [version(order(0), { amount_cents: 1 }), order(0)];
    await pipeline.deliver([twice, twice, version(other, { amount_cents: 1 }), version(other, { amount_cents: 2 })]);
  });
  const run = await runOn({ pipeline, window });
  expect(countsOf(run)).toEqual({ total: 4, present: 4, duplicates: 1 });
  expect(findingsOf(run, "partition").map(({ rule }) => rule)).toEqual(["partition.duplicates"]);
});

test("a record that is not JSON is lost when its batch is short by just that one", async () => {
  const pipeline = await bench.pipeline("not-json", TOLERANT);
  const window = await pipeline.window(async () => {
    const good = (): string => `{"id":${order(0).id},"ts":"${new Date().toISOString()}"}`;
    const messages = [good(), '{"id":1,"ts', good()].map((value) => ({
      partition: 0,
      value,
      timestamp: String(Date.now() + 1),
    }));
    await bench.lab.producer.send({ topic: pipeline.names.topic, messages });
    await pipeline.deliver([order(0)]);
  });
  const run = await runOn({ pipeline, window });
  expect(countsOf(run)).toEqual({ total: 4, present: 3, lost: 1 });
  expect(run.plan?.suspects).toMatchObject([{ offset: "6", problem: "The value is not a JSON object." }]);
});
