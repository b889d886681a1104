import assert from "node:assert/strict";
import { batchOf, offsetRangeOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { orders, PARTITIONS } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { withAndWithoutIdentity, type Scenario } from "../harness/scenario";
import { limitPolls, rewindTo, whileStopped } from "../harness/sink-control";
import { confirmFates, observeFates, readDeadLetters } from "../harness/truth";

const MISMATCH = /State MISMATCH/;

/** Writes two batches, and has the sink read the first again while its state names the second. Returns the first. */
async function rereadWrittenBatches(pipeline: Pipeline): Promise<Produced[]> {
  const first = await pipeline.deliver(batchOf(3));
  await pipeline.deliver(batchOf(3));
  await whileStopped(pipeline, async () => {
    await rewindTo(pipeline, first);
    // Read as one batch, the two would end where the state does, and be skipped.
    await limitPolls(pipeline, first.length);
  });
  return first;
}

export const stateMismatch: Scenario = {
  name: "state-mismatch",
  summary: "With exactlyOnce, the sink rereads batches that it has written, and its task fails",
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: { exactlyOnce: "true", "errors.tolerance": "none" } });
    let written = 0;
    const window = await pipeline.window(async () => {
      await rereadWrittenBatches(pipeline);
      written = pipeline.produced.length;
      assert.match((await pipeline.waitForTask("FAILED")).trace ?? "", MISMATCH);
      await pipeline.produce(orders(PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { pending: pipeline.produced.slice(written) });

    const phrases = [MISMATCH, "exactlyOnce", "restart will not help", "do not replay"];
    const expected = expectation(pipeline, fates, {
      outcome: "delayed",
      blamed: "connector",
      findings: [{ stage: "connector", rule: "connector.task-failed", phrases }],
    });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};

export const stateMismatchDlq: Scenario = {
  name: "state-mismatch-dlq",
  summary: "With exactlyOnce, the sink rereads a batch that it has written, and dead-letters it",
  async stage(bench) {
    const pipeline = await bench.pipeline({ deadLetters: true, connector: { exactlyOnce: "true" } });
    let reread: Produced[] = [];
    const window = await pipeline.window(async () => {
      reread = await rereadWrittenBatches(pipeline);
      await pipeline.settle();
      await pipeline.deliver(orders(PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});
    const letters = await readDeadLetters(pipeline);
    assert.deepEqual(
      letters.map(({ key }) => key),
      reread.map(({ id }) => id),
    );
    for (const { headers } of letters) assert.match(headers["exception.stacktrace"] ?? "", MISMATCH);

    const phrases = [MISMATCH, offsetRangeOf(reread), "do not replay", "duplicate"];
    const expected = expectation(pipeline, fates, {
      outcome: "all-accounted-for",
      blamed: null,
      findings: [{ stage: "connector", rule: "connector.dead-letters-written", phrases }],
    });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};
