import assert from "node:assert/strict";
import { batchOf, offsetRangeOf } from "../../harness/batches";
import { expectation } from "../../harness/expectation";
import { insertOutcomes } from "../../harness/insert-log";
import { bystanders } from "../../harness/orders";
import type { Produced } from "../../harness/pipeline";
import { secondNode, stopFetches } from "../../harness/replicas";
import { withAndWithoutIdentity, type Bench, type Scenario, type Staged } from "../../harness/scenario";
import { whileStopped } from "../../harness/sink-control";
import { insertSetting } from "../../harness/table-options";
import { confirmFates, observeFates } from "../../harness/truth";
import { waitFor } from "../../wait";

const TIMED_OUT = { exceptionCode: 319, partErrors: [319] };

/** The sink retries error 319, and each retry logs a part although only the first is stored. */
async function missQuorum(bench: Bench, { recovers }: { recovers: boolean }): Promise<Staged> {
  const startedMs = Date.now();
  const [pipeline, second] = [await bench.pipeline({ eventTime: () => startedMs }), secondNode(bench.lab)];
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    await pipeline.deliver(bystanders());
    const connector = insertSetting("insert_quorum=2,insert_quorum_timeout=500");
    await whileStopped(pipeline, () => pipeline.configureConnector({ connector }));
    await stopFetches(bench, pipeline, second);
    batch = await pipeline.produce(batchOf(5));
    const attempts = await waitFor("a retry to time out too", async () => {
      const ended = (await insertOutcomes(pipeline, batch)).filter(({ exceptionCode }) => exceptionCode !== 0);
      return ended.length >= 2 && ended;
    });
    assert.deepEqual(attempts.slice(0, 2), [TIMED_OUT, TIMED_OUT]);
    if (!recovers) return;
    await second.run(`SYSTEM START FETCHES ${pipeline.qualifiedTable}`);
    await pipeline.settle();
  });
  const fates = await observeFates(pipeline, window, [bench.lab.clickhouse]);
  confirmFates(fates, {});

  const phrases = ["quorum", "do not replay", offsetRangeOf(batch)];
  const expected = expectation(pipeline, fates, {
    outcome: "all-accounted-for",
    blamed: null,
    stages: { insert: "warning" },
    findings: [{ stage: "insert", rule: "insert.quorum-timeout", phrases }],
  });
  return { pipeline, window, cases: withAndWithoutIdentity(expected) };
}

export const quorumTimeout: Scenario = {
  name: "quorum-timeout",
  summary: "An insert and its retries time out waiting for a second replica, which then catches up",
  wholeServer: true,
  stage: (bench) => missQuorum(bench, { recovers: true }),
};

export const quorumTimeoutStill: Scenario = {
  name: "quorum-timeout-still",
  summary: "The sink is still retrying a batch whose rows one replica has",
  wholeServer: true,
  stage: (bench) => missQuorum(bench, { recovers: false }),
};
