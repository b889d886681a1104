import { expectation } from "../harness/expectation";
import { DAY_MS, order, orders, PARTITIONS, utcDayId } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { absentAs } from "../harness/relabel";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";
import { waitFor } from "../wait";

const ENGINE = `ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id TTL toDateTime(ts) + INTERVAL 30 DAY
  SETTINGS non_replicated_deduplication_window = 1000, merge_with_ttl_timeout = 0,
    merge_selecting_sleep_ms = 200, max_merge_selecting_sleep_ms = 500`;

interface Removal {
  /** What the finding has to name. */
  cause: string;
  /** The age of its rows, which gives each removal a table partition of its own. */
  daysOld: number;
  statement: (table: string, day: string, ids: string) => string;
}

/** Each takes the rows of the Kafka partition that has its index. */
const REMOVALS: Removal[] = [
  { cause: "TTL", daysOld: 40, statement: (table) => `SYSTEM START TTL MERGES ${table}` },
  { cause: "DROP PARTITION", daysOld: 9, statement: (table, day) => `ALTER TABLE ${table} DROP PARTITION ${day}` },
  { cause: "DELETE FROM", daysOld: 6, statement: (table, _, ids) => `DELETE FROM ${table} WHERE id IN (${ids})` },
  {
    cause: "DELETE IN PARTITION",
    daysOld: 3,
    statement: (table, day, ids) => `ALTER TABLE ${table} DELETE IN PARTITION ${day} WHERE id IN (${ids})`,
  },
];

/** Matches the time of day, in UTC, of any second in the stretch. */
function anySecondOf(fromMs: number, toMs: number): string {
  const first = Math.floor(fromMs / 1000);
  const seconds = Array.from({ length: Math.ceil(toMs / 1000) - first + 1 }, (_, index) => first + index);
  return seconds.map((second) => new Date(second * 1000).toISOString().slice(11, 19)).join("|");
}

/** Removes the rows, and returns what one sentence or paragraph must say: whose they were, what did it, and when. */
async function remove(pipeline: Pipeline, { cause, statement }: Removal, records: Produced[]): Promise<RegExp> {
  const { lab, qualifiedTable } = pipeline;
  const [first] = records;
  if (!first) throw new Error(`There are no records for ${cause} to remove.`);
  const ids = records.map(({ id }) => id).join(", ");
  const startedMs = Date.now();
  const sql = statement(qualifiedTable, utcDayId(first.eventTimeMs), ids);
  await (sql.startsWith("SYSTEM") ? pipeline.onEveryNode(sql) : lab.clickhouse.run(sql));
  await waitFor(`${cause} to take its rows`, async () => {
    const left = await Promise.all(
      lab.nodes.map((node) => node.rows(`SELECT id FROM ${qualifiedTable} WHERE id IN (${ids})`)),
    );
    return left.flat().length === 0;
  });
  return new RegExp(`partition ${first.partition}\\b.*${cause}.*(?:${anySecondOf(startedMs, Date.now())})`);
}

export const removedLater: Scenario = {
  name: "removed-later",
  summary: "After clean inserts, a TTL, a DROP PARTITION and two kinds of DELETE take 3 rows each",
  async stage(bench) {
    const pipeline = await bench.pipeline({ engine: ENGINE });
    // The oldest rows are due as they arrive, and must first be seen in the table.
    await pipeline.onEveryNode(`SYSTEM STOP TTL MERGES ${pipeline.qualifiedTable}`);
    const nowMs = Date.now();
    let doomed: Produced[] = [];
    const window = await pipeline.window(async () => {
      doomed = await pipeline.deliver(
        REMOVALS.flatMap(({ daysOld }, partition) =>
          Array.from({ length: 3 }, () => order(partition, { eventTimeMs: nowMs - daysOld * DAY_MS })),
        ),
      );
      await pipeline.deliver(orders(PARTITIONS));
    });
    confirmFates(await observeFates(pipeline, window), {});

    const phrases: RegExp[] = [];
    for (const [index, removal] of REMOVALS.entries()) {
      const own = doomed.filter(({ partition }) => partition === index);
      phrases.push(await remove(pipeline, removal, own));
    }
    const fates = absentAs("removed", doomed, await observeFates(pipeline, window));

    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "partition",
      findings: [{ stage: "partition", rule: "partition.removed", phrases }],
    });
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
  },
};
