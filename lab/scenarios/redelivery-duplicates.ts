import assert from "node:assert/strict";
import { batchOf, offsetRangeOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { insertOutcomes } from "../harness/insert-log";
import { bystanders } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { withAndWithoutIdentity, type Bench, type Scenario, type Staged } from "../harness/scenario";
import { redeliver } from "../harness/sink-control";
import { NO_DEDUPLICATION } from "../harness/table-options";
import { confirmFates, observeFates } from "../harness/truth";

const WRITTEN = { exceptionCode: 0, partErrors: [0] };
const DEDUPLICATED = { exceptionCode: 0, partErrors: [389] };

/** Sends a batch of 5, then the same again, then the same with 2 more records. */
async function sendThreeTimes(bench: Bench, { deduplicates }: { deduplicates: boolean }): Promise<Staged> {
  // One event time, so that each insert makes one part even at midnight.
  const startedMs = Date.now();
  const pipeline = await bench.pipeline({
    eventTime: () => startedMs,
    engine: deduplicates ? undefined : NO_DEDUPLICATION,
  });
  let batch: Produced[] = [];
  let longer: Produced[] = [];
  const window = await pipeline.window(async () => {
    await pipeline.produce(bystanders());
    batch = await redeliver(pipeline, await pipeline.deliver(batchOf(5)));
    longer = await redeliver(pipeline, batch, () => pipeline.produce(batchOf(2)));
  });
  assert.deepEqual(await insertOutcomes(pipeline, batch), [WRITTEN, deduplicates ? DEDUPLICATED : WRITTEN]);
  assert.deepEqual(await insertOutcomes(pipeline, longer), [WRITTEN]);
  const surplus = batch.length * (deduplicates ? 1 : 2);
  const fates = await observeFates(pipeline, window);
  confirmFates(fates, {}, surplus);

  const why = deduplicates ? "same bounds" : "no deduplication window";
  const expected = expectation(pipeline, fates, {
    outcome: "rows-wrong",
    blamed: "insert",
    findings: [
      { stage: "insert", rule: "insert.rewritten", phrases: [`${surplus} duplicate rows`, offsetRangeOf(batch), why] },
    ],
  });
  return { pipeline, window, cases: withAndWithoutIdentity(expected) };
}

export const redeliveryDuplicates: Scenario = {
  name: "redelivery-duplicates",
  summary: "A table with no deduplication window gets a batch twice, and a third time with other bounds",
  stage: (bench) => sendThreeTimes(bench, { deduplicates: false }),
};

export const redeliveryDuplicatesWindow: Scenario = {
  name: "redelivery-duplicates-window",
  summary: "A deduplication window catches a repeated batch, but not one that comes back with other bounds",
  stage: (bench) => sendThreeTimes(bench, { deduplicates: true }),
};
