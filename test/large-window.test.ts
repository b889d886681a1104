// @module-tag long
import { beforeAll, describe, expect, test } from "vitest";
import { batchOfThree, orders, UNPARSABLE, type Produced } from "@/lab";
import { DAY_MS, PARTITIONS } from "@/lab/harness/orders";
import type { Run } from "@/lib/model/run";
import { Bench, type Incident } from "./support/bench";
import { countsOf, placesIn, placesOf, runOn, statusesOf } from "./support/run";

// A sample is about 4,000 records, so the window has to be well above that.
const HALF = 4000;
const WRITTEN = 2 * HALF;
const TOTAL = WRITTEN + 3;
const SAMPLING = { fullCheckRecords: 1000 };
const budgetOf = (records: number) => ({ ...SAMPLING, maxRecords: records, maxScannedRecords: records });
// The sample starts with the first 20 records of each partition, and the next run of it is further on than this.
const UNSAMPLED = 25 * PARTITIONS;

const bench = new Bench({ oneNode: true });
let incident: Incident;
/** The first is in the sample and the second is not. Their `placed_at` is two days before the `ts` that is stored. */
let strays: Produced[];
let unsampled: Produced;

beforeAll(async () => {
  const pipeline = await bench.pipeline("large", { connector: { "errors.tolerance": "all" } });
  const nowMs = Date.now();
  const half = (strayAt: number[]) =>
    orders(HALF, nowMs).map((order, index) => ({
      ...order,
      fields: { placed_at: new Date(nowMs - (strayAt.includes(index) ? 2 * DAY_MS : 0)).toISOString() },
    }));
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    const first = await pipeline.deliver(half([0, UNSAMPLED]));
    strays = first.filter((_, index) => index === 0 || index === UNSAMPLED);
    unsampled = first[UNSAMPLED + 1] as Produced;
    batch = await pipeline.deliver(batchOfThree(UNPARSABLE));
    await pipeline.deliver(half([]));
  });
  incident = { pipeline, window, batch };
});

/** Of the window. A run may also read a few neighbours, to try `identity` out. */
function recordsRead({ evidence }: Run): number {
  const reads = evidence.filter(({ title }) => title === "Records" || title === "Remaining records");
  return reads.reduce((sum, { rowCount }) => sum + rowCount, 0);
}

test("a gap is found exactly, with only a sample of the rest read", async () => {
  const run = await runOn(incident, { pipeline: { limits: SAMPLING } });

  expect(countsOf(run)).toEqual({ total: TOTAL, present: WRITTEN, lost: 3 });
  expect(placesIn(run, "lost")).toEqual(placesOf(incident.batch));
  expect(run.coverage.sampled).toBe(true);
  expect(run.coverage.byLedger + run.coverage.byIdentity).toBe(TOTAL);
  expect(recordsRead(run)).toBeGreaterThan(3);
  expect(recordsRead(run)).toBeLessThan(0.6 * TOTAL);
  // The tests below rest on these being left out.
  const lookUps = run.evidence.filter(({ title }) => title.startsWith("Id look-up")).map(({ text }) => text);
  expect([...strays, unsampled].map(({ id }) => lookUps.join().includes(id))).toEqual([true, false, false]);
});

test("under the limit, the same window is checked record by record", async () => {
  const run = await runOn(incident);
  expect(countsOf(run)).toEqual({ total: TOTAL, present: WRITTEN, lost: 3 });
  expect(run.coverage).toMatchObject({ sampled: false, byIdentity: TOTAL });
});

test("a misplaced row in the sample widens the check, which finds another outside it", async () => {
  const eventTime = { field: "placed_at", column: "ts" };
  const run = await runOn(incident, { pipeline: { limits: SAMPLING, eventTime } });

  expect(countsOf(run)).toEqual({ total: TOTAL, present: WRITTEN - 2, misplaced: 2, lost: 3 });
  expect(placesIn(run, "misplaced")).toEqual(placesOf(strays));
  expect(run.coverage.sampled).toBe(false);
});

test("a check that cannot widen within its budget leaves the rest unknown", async () => {
  const eventTime = { field: "placed_at", column: "ts" };
  const run = await runOn(incident, { pipeline: { limits: budgetOf(5000), eventTime } });

  expect(run.accounting).toMatchObject({ total: TOTAL, lost: 3, unknown: TOTAL - 5000 });
  expect(JSON.stringify(run.stages)).toMatch(/limits\.max(Scanned)?Records/);
});

test("a gap that the budget does not cover is never green", async () => {
  const run = await runOn(incident, { pipeline: { limits: budgetOf(1) } });

  expect(recordsRead(run)).toBe(1);
  expect(["rows-missing", "cannot-tell"]).toContain(run.outcome);
  expect([...placesIn(run, "lost"), ...placesIn(run, "unknown")]).toEqual(
    expect.arrayContaining(placesOf(incident.batch)),
  );
  expect(placesOf(incident.batch)).toEqual(expect.arrayContaining(placesIn(run, "lost")));
});

// Last, since it changes the table.
describe("once a row outside the sample is deleted", () => {
  beforeAll(async () => {
    const table = incident.pipeline.qualifiedTable;
    await bench.lab.clickhouse.run(
      `ALTER TABLE ${table} DELETE WHERE id = ${unsampled.id} SETTINGS mutations_sync = 1`,
    );
  });

  test("the removal in the logs widens the check, which names the row", async () => {
    const run = await runOn(incident, { pipeline: { limits: SAMPLING } });

    expect(countsOf(run)).toEqual({ total: TOTAL, present: WRITTEN - 1, removed: 1, lost: 3 });
    expect(placesIn(run, "removed")).toEqual(placesOf([unsampled]));
    expect(run.coverage.sampled).toBe(false);
  });

  test("with too small a budget the row is unknown, not present", async () => {
    const run = await runOn(incident, { pipeline: { limits: budgetOf(100) } });

    expect(recordsRead(run)).toBeLessThanOrEqual(100);
    expect(placesIn(run, "unknown")).toEqual(expect.arrayContaining(placesOf([unsampled])));
    expect(placesIn(run, "lost")).toEqual(placesOf(incident.batch));
    expect(statusesOf(run).partition).toBe("unknown");
  });
});
