import { randomBytes } from "node:crypto";
import { expectation } from "../harness/expectation";
import { DAY_MS, order } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { absentAs } from "../harness/relabel";
import { bothWays } from "../harness/safeguard-cases";
import type { Bench, Scenario, Staged } from "../harness/scenario";
import { observeFates, reclassify } from "../harness/truth";

// Rows go by a statement that says neither DELETE nor DROP of the table.

interface Removal {
  /** What the finding has to name. */
  cause: string;
  run: (pipeline: Pipeline) => Promise<unknown>;
  taken: (batch: Produced[]) => Produced[];
}

const KEYS = "PARTITION BY toYYYYMMDD(ts) ORDER BY sku";
const ENGINE = `ENGINE = MergeTree ${KEYS} SETTINGS non_replicated_deduplication_window = 1000`;

/** Four old orders and four new ones. Each four have the same `sku` and time. */
async function removeBy(bench: Bench, { cause, run, taken }: Removal): Promise<Staged> {
  const pipeline = await bench.pipeline({ engine: ENGINE });
  const four = (sku: string, eventTimeMs?: number) =>
    Array.from({ length: 4 }, () => order(0, { eventTimeMs, fields: { sku } }));
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    batch = await pipeline.deliver([...four("old", Date.now() - 10 * DAY_MS), ...four("new")]);
  });
  await pipeline.syncReplicas();
  await run(pipeline);
  const fates = await observeFates(pipeline, window);
  const findings = [{ stage: "partition", rule: "partition.removed", phrases: [cause] }];
  const withIds = expectation(pipeline, absentAs("removed", taken(batch), fates), {
    outcome: "rows-missing",
    blamed: "partition",
    findings,
  });
  const withoutIds = expectation(pipeline, reclassify(fates, batch, "unknown"), {
    outcome: "cannot-tell",
    blamed: null,
  });
  return { pipeline, window, cases: bothWays(withIds, withoutIds) };
}

const ttlModified: Scenario = {
  name: "ttl-modified",
  summary: "A new TTL takes 4 rows at once, and is then taken back",
  stage: (bench) =>
    removeBy(bench, {
      cause: "TTL",
      taken: (batch) => batch.slice(0, 4),
      run: async ({ lab, qualifiedTable }) => {
        for (const change of ["MODIFY TTL toDateTime(ts) + INTERVAL 7 DAY", "REMOVE TTL"]) {
          await lab.clickhouse.run(
            `ALTER TABLE ${qualifiedTable} ${change} SETTINGS mutations_sync = 2, alter_sync = 2`,
          );
        }
      },
    }),
};

const optimizeDeduplicate: Scenario = {
  name: "optimize-deduplicate",
  summary: "OPTIMIZE … DEDUPLICATE BY columns that orders share leaves 2 rows of 8",
  stage: (bench) =>
    removeBy(bench, {
      cause: "DEDUPLICATE",
      taken: (batch) => batch.filter((_, index) => index % 4 > 0),
      run: ({ lab, qualifiedTable }) =>
        lab.clickhouse.run(`OPTIMIZE TABLE ${qualifiedTable} FINAL DEDUPLICATE BY sku, ts SETTINGS alter_sync = 2`),
    }),
};

const tableRenamed: Scenario = {
  name: "table-renamed",
  summary: "The table is renamed, and an empty one takes its name",
  stage: (bench) =>
    removeBy(bench, {
      cause: "RENAME TABLE",
      taken: (batch) => batch,
      run: async (pipeline) => {
        const table = pipeline.qualifiedTable;
        const engine = pipeline.replicated
          ? `ENGINE = ReplicatedMergeTree('/tables/${randomBytes(6).toString("hex")}', '{replica}') ${KEYS}`
          : ENGINE;
        await pipeline.onEveryNode(`RENAME TABLE ${table} TO ${table}_old`);
        await pipeline.onEveryNode(`CREATE TABLE ${table} AS ${table}_old ${engine}`);
      },
    }),
};

export const GONE_WITHOUT_DELETE_SCENARIOS: readonly Scenario[] = [ttlModified, optimizeDeduplicate, tableRenamed];
