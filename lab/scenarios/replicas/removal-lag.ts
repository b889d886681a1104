import { batchOf } from "../../harness/batches";
import { expectation } from "../../harness/expectation";
import type { Produced } from "../../harness/pipeline";
import { secondNode } from "../../harness/replicas";
import { bothWays } from "../../harness/safeguard-cases";
import type { Bench, Scenario, Staged } from "../../harness/scenario";
import { confirmFates, observeFates, reclassify } from "../../harness/truth";

interface Removal {
  /** What is stopped on the second replica, so that it does not follow. */
  stopped: string;
  statements: (table: string, day: string, batch: Produced[]) => string[];
  /** The records on whose rows the replicas then differ. */
  disputed: (batch: Produced[]) => Produced[];
  keepsRows?: true;
}

async function removeOnFirst(bench: Bench, removal: Removal): Promise<Staged> {
  const startedMs = Date.now();
  const [pipeline, second] = [await bench.pipeline({ eventTime: () => startedMs }), secondNode(bench.lab)];
  const table = pipeline.qualifiedTable;
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    batch = await pipeline.deliver(batchOf(30));
  });
  const day = (await observeFates(pipeline, window))[0]?.rows[0] ?? "";
  await second.run(`SYSTEM STOP ${removal.stopped} ${table}`);
  bench.onCleanup(() => second.run(`SYSTEM START ${removal.stopped} ${table}`));
  for (const statement of removal.statements(table, day, batch)) await bench.lab.clickhouse.run(statement);

  const disputed = removal.disputed(batch);
  const fates = await observeFates(pipeline, window, [second]);
  confirmFates(fates, {});
  confirmFates(
    await observeFates(pipeline, window, [bench.lab.clickhouse]),
    removal.keepsRows ? {} : { lost: disputed },
  );

  const verdict = { outcome: "cannot-tell", blamed: null } as const;
  const findings = [{ stage: "partition", rule: "partition.replicas-differ", phrases: [`${disputed.length} ids`] }];
  const withIds = expectation(pipeline, reclassify(fates, disputed, "unknown"), { ...verdict, findings });
  const withoutIds = expectation(pipeline, reclassify(fates, batch, "unknown"), verdict);
  const large = {
    name: "large-window",
    variant: { identity: true, limits: { fullCheckRecords: 5 } },
    expected: withIds,
  };
  return { pipeline, window, cases: [...bothWays(withIds, withoutIds), large] };
}

export const dropLagging: Scenario = {
  name: "drop-lagging",
  summary: "A partition is dropped, and one replica still has it",
  wholeServer: true,
  stage: (bench) =>
    removeOnFirst(bench, {
      stopped: "REPLICATION QUEUES",
      statements: (table, day) => [`ALTER TABLE ${table} DROP PARTITION ${day}`],
      disputed: (batch) => batch,
    }),
};

const lastFive = (batch: Produced[]): Produced[] => batch.slice(-5);

export const deleteLagging: Scenario = {
  name: "delete-lagging",
  summary: "A mutation deletes 5 rows, and one replica has not run it",
  wholeServer: true,
  stage: (bench) =>
    removeOnFirst(bench, {
      stopped: "MERGES",
      statements: (table, _day, batch) => {
        const ids = lastFive(batch).map(({ id }) => id);
        return [`ALTER TABLE ${table} DELETE WHERE id IN (${ids.join()}) SETTINGS mutations_sync = 1`];
      },
      disputed: lastFive,
    }),
};

export const replaceLagging: Scenario = {
  name: "replace-lagging",
  summary: "A partition is replaced by a copy of itself, and one replica still has the old parts",
  wholeServer: true,
  stage: (bench) =>
    removeOnFirst(bench, {
      stopped: "REPLICATION QUEUES",
      statements: (table, day) => [
        `CREATE TABLE ${table}_copy ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id AS SELECT * FROM ${table}`,
        `ALTER TABLE ${table} REPLACE PARTITION ${day} FROM ${table}_copy`,
      ],
      disputed: (batch) => batch,
      keepsRows: true,
    }),
};
