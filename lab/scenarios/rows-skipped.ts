import assert from "node:assert/strict";
import { batchOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { insertOutcomes } from "../harness/insert-log";
import { bystanders, UNPARSABLE } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import type { Bench, Scenario, Staged } from "../harness/scenario";
import { insertSetting } from "../harness/table-options";
import { confirmFates, observeFates } from "../harness/truth";

const SETTING = "input_format_allow_errors_num";

/** ClickHouse resumes at the next line, and the sink sends a batch as one line: all from the bad record on is lost. */
async function skipFrom(bench: Bench, badIndex: number): Promise<Staged> {
  const pipeline = await bench.pipeline({ connector: insertSetting(`${SETTING}=1`) });
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    batch = await pipeline.produce(batchOf(5, { [badIndex]: UNPARSABLE }));
    await pipeline.deliver(bystanders());
  });
  assert.deepEqual(await insertOutcomes(pipeline, batch), [{ exceptionCode: 0, partErrors: [0] }]);
  const fates = await observeFates(pipeline, window);
  confirmFates(fates, { lost: batch.slice(badIndex) });

  const expected = expectation(pipeline, fates, {
    outcome: "rows-missing",
    blamed: "insert",
    findings: [{ stage: "insert", rule: "insert.rows-skipped", phrases: [SETTING] }],
  });
  return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
}

export const rowsSkipped: Scenario = {
  name: "rows-skipped",
  summary: "ClickHouse is allowed to skip a bad row, and writes 4 of a batch of 5",
  stage: (bench) => skipFrom(bench, 4),
};

export const rowsSkippedMidway: Scenario = {
  name: "rows-skipped-midway",
  summary: "ClickHouse skips the third record of 5, and the 2 good ones behind it",
  stage: (bench) => skipFrom(bench, 2),
};
