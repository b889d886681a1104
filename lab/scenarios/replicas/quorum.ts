import assert from "node:assert/strict";
import { archiveLogs } from "../../harness/archive";
import { batchOf, offsetRangeOf } from "../../harness/batches";
import { expectation } from "../../harness/expectation";
import { insertOutcomes } from "../../harness/insert-log";
import { bystanders } from "../../harness/orders";
import type { Pipeline, Produced } from "../../harness/pipeline";
import { secondNode, stopFetches } from "../../harness/replicas";
import { withAndWithoutIdentity, type Bench, type Scenario, type Staged } from "../../harness/scenario";
import { whileStopped } from "../../harness/sink-control";
import { insertSetting } from "../../harness/table-options";
import { accountingOf, confirmFates, observeFates } from "../../harness/truth";
import { CLICKHOUSE_SERVICES, startNode, stopNode } from "../../services/clickhouse";
import { waitFor } from "../../wait";

const TIMED_OUT = { exceptionCode: 319, partErrors: [319] };

/** One event time, so that each insert makes one part even at midnight. */
function pipelineOfOneDay(bench: Bench): Promise<Pipeline> {
  const startedMs = Date.now();
  return bench.pipeline({ eventTime: () => startedMs });
}

/** The sink retries error 319, and each retry logs a part, whether it was stored or deduplicated. */
async function timeOutTwice(bench: Bench, pipeline: Pipeline, settings = ""): Promise<Produced[]> {
  await pipeline.deliver(bystanders());
  const connector = insertSetting(`insert_quorum=2,insert_quorum_timeout=500${settings}`);
  await whileStopped(pipeline, () => pipeline.configureConnector({ connector }));
  await stopFetches(bench, pipeline, secondNode(bench.lab));
  const batch = await pipeline.produce(batchOf(5));
  const attempts = await waitFor("a retry to time out too", async () => {
    const ended = (await insertOutcomes(pipeline, batch)).filter(({ exceptionCode }) => exceptionCode !== 0);
    return ended.length >= 2 && ended;
  });
  assert.deepEqual(attempts.slice(0, 2), [TIMED_OUT, TIMED_OUT]);
  return batch;
}

async function catchUp(pipeline: Pipeline): Promise<void> {
  await secondNode(pipeline.lab).run(`SYSTEM START FETCHES ${pipeline.qualifiedTable}`);
  await pipeline.settle();
}

async function missQuorum(bench: Bench, { recovers }: { recovers: boolean }): Promise<Staged> {
  const pipeline = await pipelineOfOneDay(bench);
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    batch = await timeOutTwice(bench, pipeline);
    if (recovers) await catchUp(pipeline);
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

export const quorumTimeoutCopies: Scenario = {
  name: "quorum-timeout-copies",
  summary: "Inserts that are not deduplicated time out waiting for a second replica, and each leaves its rows",
  wholeServer: true,
  async stage(bench) {
    const logs = await archiveLogs(bench);
    const pipeline = await pipelineOfOneDay(bench);
    const window = await pipeline.window(async () => {
      await timeOutTwice(bench, pipeline, ",insert_deduplicate=0");
      await catchUp(pipeline);
    });
    const fates = await observeFates(pipeline, window);
    const { duplicates } = accountingOf(fates);
    assert.ok(duplicates >= 10, "The retries left no copies.");
    await bench.lab.clickhouse.run(`OPTIMIZE TABLE ${pipeline.qualifiedTable} FINAL SETTINGS alter_sync = 2`);

    const expected = expectation(pipeline, fates, {
      outcome: "rows-wrong",
      blamed: "insert",
      findings: [{ stage: "insert", rule: "insert.rewritten", phrases: [`${duplicates} duplicate rows`] }],
    });
    const archived = { name: "archived", variant: { identity: false, logs }, expected };
    return { pipeline, window, cases: [...withAndWithoutIdentity(expected), archived] };
  },
};

export const quorumGivenUp: Scenario = {
  name: "quorum-given-up",
  summary: "A replica stops with a part that missed its quorum. The part is given up, and the batch is written anew",
  wholeServer: true,
  exclusive: true,
  async stage(bench) {
    const [pipeline, second] = [await pipelineOfOneDay(bench), secondNode(bench.lab)];
    const [{ clickhouse }, [service = ""]] = [bench.lab, CLICKHOUSE_SERVICES];
    const detached = "SELECT name FROM system.detached_parts WHERE table = {table:String} AND reason = 'noquorum'";
    // A merge would carry the part's rows on.
    await pipeline.onEveryNode(
      `ALTER TABLE ${pipeline.qualifiedTable} MODIFY SETTING max_replicated_merges_in_queue = 0`,
    );
    const window = await pipeline.window(async () => {
      await timeOutTwice(bench, pipeline);
      await whileStopped(pipeline, async () => {
        await stopNode(service);
        await second.run(`SYSTEM START FETCHES ${pipeline.qualifiedTable}`);
        await second.run(`SYSTEM SYNC REPLICA ${pipeline.qualifiedTable} LIGHTWEIGHT`);
        await startNode(service, clickhouse);
        await waitFor(
          "the part to be detached",
          async () => (await clickhouse.rows(detached, { table: pipeline.names.table })).length > 0,
        );
        await pipeline.configureConnector();
      });
      await pipeline.settle();
      await pipeline.deliver(bystanders());
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});
    const expected = expectation(pipeline, fates, { outcome: "all-accounted-for", blamed: null });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};
