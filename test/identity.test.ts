// @module-tag long
import { beforeAll, describe, expect, test } from "vitest";
import { order, UNPARSABLE, type Produced } from "@/lab";
import { FAULTY_PARTITION } from "@/lab/harness/orders";
import { Bench, type Incident } from "./support/bench";
import { countsOf, placesIn, placesOf, runOn, statusesOf } from "./support/run";

const bench = new Bench({ oneNode: true });
let incident: Incident;

beforeAll(async () => {
  const pipeline = await bench.pipeline("identity", { connector: { "errors.tolerance": "all" } });
  const line = (partition: number, customer: string, amount_cents: number, more = {}) => {
    const made = order(partition);
    return {
      ...made,
      fields: { customer, amount_cents, meta: { ref: made.id }, other_id: `9${amount_cents}`, ...more },
    };
  };
  // Each dropped record shares its customer with one written record and its amount with another.
  const dropped = [line(FAULTY_PARTITION, "ann", 2, UNPARSABLE), line(FAULTY_PARTITION, "bob", 1)];
  const written = [line(0, "ann", 1), line(0, "bob", 2), line(1, "ann", 3), line(3, "cy", 1)];
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    batch = (await pipeline.deliver([...dropped, ...written])).slice(0, dropped.length);
  });
  incident = { pipeline, window, batch };
});

test.each([
  ["a field", { field: "id", column: "id" }],
  ["a dotted path", { field: "meta.ref", column: "id" }],
  ["the record's key", { key: true, column: "id" }],
  ["several fields", [{ field: "customer" }, { field: "amount_cents" }]],
  ["the key and a field", [{ key: true, column: "id" }, { field: "customer" }]],
  ["a field and a time", [{ field: "id" }, { field: "ts" }]],
])("an identity of %s finds every written row and no other", async (_name, identity) => {
  const run = await runOn(incident, { pipeline: { identity } });

  expect(countsOf(run)).toEqual({ total: 6, present: 4, lost: 2 });
  expect(placesIn(run, "lost")).toEqual(placesOf(incident.batch));
  // The ledger alone would give the same counts.
  expect(run.coverage).toMatchObject({ byIdentity: 6, byLedger: 0 });
});

describe.each([
  ["a field that the records lack", { field: "order_id", column: "id" }],
  ["a field that holds something else", { field: "other_id", column: "id" }],
  ["a field that does not fit the column", { field: "customer", column: "id" }],
  ["a column that the table lacks", { field: "id", column: "order_id" }],
  ["a column that holds something else", { field: "id", column: "customer" }],
])("an identity with %s", (_name, identity) => {
  test("calls no written record missing, and says what to check", async () => {
    const run = await runOn(incident, { pipeline: { identity } });

    expect(placesOf(incident.batch)).toEqual(expect.arrayContaining(placesIn(run, "lost")));
    expect(run.accounting).toMatchObject({ total: 6, removed: 0, misplaced: 0 });
    expect(run.outcome).not.toBe("all-accounted-for");
    expect(statusesOf(run).partition).not.toBe("ok");
    expect(run.stages.flatMap(({ findings }) => findings.map(({ nextStep }) => nextStep)).join()).toContain(
      "`identity",
    );
  });
});
