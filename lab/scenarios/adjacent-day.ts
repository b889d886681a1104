import assert from "node:assert/strict";
import { expectation } from "../harness/expectation";
import { DAY_MS, order, orders, PARTITIONS, utcDayId } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";

const HOUR_MS = 3_600_000;
const COLUMN_TIMEZONE = "Asia/Shanghai";

/** Reads from query_log which partitions of the table the reader's queries touched. */
async function auditLookUps({ lab, qualifiedTable }: Pipeline, farDays: string[]): Promise<string[]> {
  await lab.clickhouse.flushLogs();
  const read = await lab.clickhouse.rows<{ day: string }>(
    `SELECT DISTINCT substring(name, length({prefix:String}) + 1) AS day
     FROM system.query_log ARRAY JOIN partitions AS name
     WHERE startsWith(initial_user, {reader:String}) AND startsWith(name, {prefix:String})`,
    { prefix: `${qualifiedTable}.`, reader: lab.endpoints.clickhouse.reader.username },
  );
  if (read.length === 0) return ["look-ups: query_log shows none in the table"];
  const far = read.map(({ day }) => day).filter((day) => farDays.includes(day));
  return far.length === 0 ? [] : [`look-ups: read the far-away partitions ${far.sort().join(", ")}`];
}

export const adjacentDay: Scenario = {
  name: "adjacent-day",
  summary: "Evening events land in the next day's partition, because the column is in Asia/Shanghai",
  async stage(bench) {
    // Yesterday, so that its evening is over at whatever hour this runs. Before 16:00 UTC both zones agree on the day.
    const dayMs = (Math.floor(Date.now() / DAY_MS) - 1) * DAY_MS;
    const pipeline = await bench.pipeline({
      columnTimezone: COLUMN_TIMEZONE,
      eventTime: (timestampMs) => dayMs + 8 * HOUR_MS + (timestampMs % (8 * HOUR_MS)),
    });
    const farDaysMs = [7, 30, 200].map((daysBack) => dayMs - daysBack * DAY_MS + 8 * HOUR_MS);
    await pipeline.deliver(farDaysMs.flatMap((timeMs) => orders(PARTITIONS, timeMs)));

    // From the first instant that Shanghai counts as tomorrow to the last that UTC counts as today.
    const eveningMs = [16, 16.5, 17, 18, 19, 20, 21, 22, 23].map((hour) => hour * HOUR_MS).concat(DAY_MS - 1);
    let evening: Produced[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(PARTITIONS, dayMs + 16 * HOUR_MS - 1));
      evening = await pipeline.deliver(
        eveningMs.map((ms, index) => order(index % PARTITIONS, { eventTimeMs: dayMs + ms })),
      );
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { misplaced: evening });
    const [soughtIn, storedIn] = [utcDayId(dayMs), utcDayId(dayMs + DAY_MS)];
    for (const { bucket, rows } of fates) assert.deepEqual(rows, [bucket === "misplaced" ? storedIn : soughtIn]);

    const expected = expectation(pipeline, fates, {
      outcome: "rows-wrong",
      blamed: "partition",
      findings: [
        { stage: "partition", rule: "partition.misplaced", phrases: [soughtIn, storedIn, "UTC", COLUMN_TIMEZONE] },
      ],
    });
    const audit = (): Promise<string[]> => auditLookUps(pipeline, farDaysMs.map(utcDayId));
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected, audit }] };
  },
};
