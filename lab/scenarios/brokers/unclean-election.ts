import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeYaml } from "../../harness/config-file";
import { expectation } from "../../harness/expectation";
import { order, orders, PARTITIONS, type Order } from "../../harness/orders";
import type { Pipeline, TimeWindow } from "../../harness/pipeline";
import type { Scenario } from "../../harness/scenario";
import { confirmFates, observeFates } from "../../harness/truth";
import { labPath, PROJECT_DIR } from "../../paths";
import { askCluster, clusterAddresses, startBroker, stopBroker } from "../../services/cluster";
import { runJava } from "../../services/java";
import { labVersions } from "../../versions";
import { succeeds, waitFor } from "../../wait";
import {
  boundary,
  caseOf,
  clusterPipeline,
  configOf,
  consume,
  onCluster,
  THREE_BROKERS,
  untilLayout,
} from "./on-cluster";

const NAME = "unclean-election";
const [CUT, REGROWN] = [2, 5];
const KEPT = 3;
const LEADER = 2;
const STALE = 3;

const inPartition = (partition: number, count: number): Order[] =>
  Array.from({ length: count }, () => order(partition));

/** Leaves a run in the store that the scored runs use. */
async function investigateEarlier(pipeline: Pipeline, { from, to }: TimeWindow): Promise<void> {
  const file = labPath("scenarios", pipeline.names.topic, "earlier", "rowtrace.yaml");
  const { connections, pipeline: described } = configOf(pipeline);
  writeYaml(file, { connections, pipelines: { [NAME]: described } });
  const args = ["bin/rowtrace.js", "investigate", "--config", file, "--pipeline", NAME, "--from", from, "--to", to];
  const options = { cwd: PROJECT_DIR, env: { ...process.env, ROWTRACE_DATA_DIR: labPath("scenarios", "store") } };
  const printed = await new Promise<string>((resolve) => {
    execFile(process.execPath, [...args, "--json"], options, (_, stdout, stderr) => {
      resolve(stdout || stderr);
    });
  });
  assert.match(printed, /"outcome"/, "The earlier run gave no answer.");
}

/** Before 3.9, a KRaft controller does not go by the topic's setting, and holds such an election only when told to. */
function electUncleanly(): Promise<boolean> {
  const args = [
    "--bootstrap-server",
    clusterAddresses()[0] ?? "",
    "--election-type",
    "unclean",
    "--all-topic-partitions",
  ];
  return waitFor("the stale replica to be elected", () =>
    succeeds(runJava("org.apache.kafka.tools.LeaderElectionCommand", args)),
  );
}

export const uncleanElection: Scenario = {
  name: NAME,
  summary: "A replica that missed the last records takes over, and the log is cut back",
  needs: THREE_BROKERS,
  exclusive: true,
  stage: (outer) =>
    onCluster(outer, async (bench) => {
      const replicasOf = (id: number): number[] => (id === CUT || id === REGROWN ? [LEADER, STALE] : [1, LEADER]);
      const config = { "min.insync.replicas": "1", "unclean.leader.election.enable": "true" };
      // The first is consumed up to its end before the cut. The second is not, so only an earlier run can tell.
      const consumed = await clusterPipeline(bench, NAME, replicasOf, config);
      const sampled = await clusterPipeline(bench, `${NAME}-sampled`, replicasOf, config);
      const both = [consumed, sampled];
      const from = await boundary();
      for (const pipeline of both) await pipeline.produce(orders(KEPT * PARTITIONS));

      await stopBroker(STALE);
      const unshared = await consumed.produce(inPartition(CUT, 5));
      const unread = await sampled.produce([...inPartition(CUT, 5), ...inPartition(REGROWN, 4)]);
      const window = { from, to: await boundary() };
      const [consumer] = await Promise.all([consume(bench, consumed), investigateEarlier(sampled, window)]);
      // Left running, it would start again from the beginning and take its commit back.
      await consumer.stop();

      await stopBroker(LEADER);
      await Promise.all([startBroker(STALE), labVersions().kafka === "3.7" && electUncleanly()]);
      for (const pipeline of both) {
        await untilLayout(pipeline, "the stale replica to lead", ({ leader }) => leader === 1 || leader === STALE);
        const ends = await waitFor("the new leader to answer", () =>
          askCluster((admin) => admin.fetchTopicOffsets(pipeline.names.topic)).catch(() => undefined),
        );
        assert.deepEqual(
          ends.map(({ high }) => Number(high)),
          Array<number>(PARTITIONS).fill(KEPT),
          "No log was cut.",
        );
      }
      consumed.forget(unshared);
      sampled.forget(unread);
      // A new producer, which knows the new leaders.
      const produce = (batch: Order[]) =>
        onCluster(outer, ({ lab }) => sampled.produce(batch, undefined, lab.producer));
      await produce([...inPartition(CUT, 1), ...inPartition(REGROWN, 6)]);
      const afterwards = await boundary();
      await produce(orders(PARTITIONS));
      const later = { from: afterwards, to: await boundary() };
      await consume(bench, sampled);

      const cutBack = async (pipeline: Pipeline, phrases: string[]) => {
        const fates = await observeFates(pipeline, window);
        confirmFates(fates, {});
        const findings = [{ stage: "kafka", rule: "kafka.log-cut", phrases: [...phrases, "unclean"] }];
        const expected = expectation(pipeline, fates, { outcome: "cannot-tell", blamed: "kafka", findings });
        return {
          pipeline,
          window,
          expected,
          kafka: ["log-cut", "under-replicated", "weak-durability"],
          verdict: "kafka",
        };
      };
      const gone = `partition ${CUT}, offsets 3 to 7`;
      const byCommit = await cutBack(consumed, ["fell to 3, below the group's commit, 8", gone]);
      const bySample = await cutBack(sampled, [
        "below an earlier run's sample, 8",
        gone,
        `partition ${REGROWN}, offsets 3 to 6`,
      ]);
      const laterFates = await observeFates(sampled, later);
      confirmFates(laterFates, {});
      return {
        pipeline: consumed,
        window,
        cases: [
          caseOf(consumed, { name: "commit", ...byCommit }),
          caseOf(consumed, { name: "earlier-run", ...bySample }),
          // By now the last run's sample is from after the cut.
          caseOf(consumed, { name: "once-more", ...bySample }),
          caseOf(consumed, {
            name: "later-window",
            pipeline: sampled,
            window: later,
            expected: expectation(sampled, laterFates, { outcome: "all-accounted-for", blamed: null }),
            kafka: ["under-replicated", "weak-durability"],
            verdict: "kafka",
          }),
        ],
      };
    }),
};
