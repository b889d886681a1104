import assert from "node:assert/strict";
import fs from "node:fs";
import { gzipSync } from "node:zlib";
import type { ExpectedFinding } from "../../harness/expectation";
import type { Case, Scenario } from "../../harness/scenario";
import type { SearchEngine } from "../../services/search-engines";
import { auditAdapterOnlyRead, auditLostIds } from "./audits";
import { inserted, work, works, type Change } from "./changes";
import { CanalPipeline, PARTITIONS } from "./pipeline";
import { confirmCounts, idsIn, observeRows, rowExpectation } from "./truth";

const FIRST_IMPORTED = 2527;
/** The rows in each message of each poll: 330 in 14 polls. Only the first row of a poll reaches the index. */
const POLLS = [
  [1, 1, 20],
  [25],
  [1, 10, 10, 5],
  [8, 8, 8],
  [1],
  [1, 40],
  [12, 1, 12],
  [1, 1, 1, 1, 16],
  [30],
  [1, 24],
  [5, 5, 5, 5],
  [1, 29],
  [2, 18],
  [1, 20],
];

/** The evening before: one row that the mapping refuses, and then traffic until the bulk, never emptied, is full. */
async function poisonTheBulk(pipeline: CanalPipeline): Promise<void> {
  await pipeline.deliver(0, [inserted(works(1, 5))]);
  await pipeline.deliver(1, [inserted([work(6, { studentJson: '{"name":"student 6"}' })])]);
  for (let partition = 0; partition < PARTITIONS; partition++) {
    await pipeline.deliver(partition, [inserted(works(100 + partition * 120, 120))]);
  }
}

function importedPolls(): Change[][] {
  let nextId = FIRST_IMPORTED;
  const message = (size: number): Change => {
    const rows = works(nextId, size);
    nextId += size;
    // A few more rows that the mapping would refuse. None comes first, so the adapter never gets as far as trying one.
    return inserted(rows.map((row, position) => (position === 22 ? { ...row, studentJson: "not given" } : row)));
  };
  return POLLS.map((sizes) => sizes.map(message));
}

const FROM_THE_INDEX: ExpectedFinding[] = [
  { stage: "consumer", rule: "consumer.dropped", phrases: ["316"] },
  { stage: "index", rule: "index.missing" },
  { stage: "index", rule: "index.mapping-conflict", phrases: ["studentJson"] },
];
const fromTheLog = ({ misfitError }: SearchEngine): ExpectedFinding[] => [
  { stage: "consumer", rule: "consumer.log-failures", phrases: [misfitError, "studentJson"] },
  { stage: "consumer", rule: "consumer.log-acknowledged", phrases: [`${POLLS.length} batches`] },
  { stage: "consumer", rule: "consumer.log-growing-bulk", phrases: ["restart"] },
  { stage: "consumer", rule: "consumer.log-read", phrases: ["Asia/Shanghai"] },
];

export const canalPartial = (engine: SearchEngine): Scenario<CanalPipeline> => ({
  name: "canal-partial",
  summary:
    "After a mapping error canal-adapter never empties its bulk: 14 of 330 rows arrive, and all are acknowledged",
  async stage(bench) {
    const options = { engine, adapter: { timezone: "Asia/Shanghai" } };
    const pipeline = await CanalPipeline.create(bench, "canal-partial", options);
    await poisonTheBulk(pipeline);
    const polls = importedPolls();
    const window = await pipeline.window(async () => {
      for (const [turn, poll] of polls.entries()) await pipeline.deliver(turn % PARTITIONS, poll);
    });
    const fates = await observeRows(pipeline, window);
    confirmCounts(fates, { present: 14, lost: 316 });
    const firstRows = polls.map(([first]) => first?.data?.[0]?.id);
    assert.deepEqual(idsIn(fates, "present"), firstRows, "Other rows got through than the first of each poll.");

    const { logFile } = pipeline.adapter;
    fs.writeFileSync(`${logFile}.gz`, gzipSync(fs.readFileSync(logFile)));
    const caseOf = (name: string, log?: string): Case => ({
      name,
      variant: { identity: true },
      config: pipeline.config(),
      flags: log === undefined ? [] : ["--adapter-log", log],
      expected: rowExpectation(pipeline, fates, {
        outcome: "rows-missing",
        blamed: "consumer",
        stages: { offsets: "ok" },
        findings: [...FROM_THE_INDEX, ...(log === undefined ? [] : fromTheLog(engine))],
      }),
      audit: () =>
        Promise.resolve([...auditLostIds(pipeline, name, idsIn(fates, "lost")), ...auditAdapterOnlyRead(pipeline)]),
    });
    return {
      pipeline,
      window,
      cases: [caseOf("no-log"), caseOf("log", logFile), caseOf("gzipped-log", `${logFile}.gz`)],
    };
  },
});
