import assert from "node:assert/strict";
import { expectation } from "../../harness/expectation";
import { orders, PARTITIONS } from "../../harness/orders";
import type { Pipeline } from "../../harness/pipeline";
import type { Bench, Case, Scenario } from "../../harness/scenario";
import { confirmFates, observeFates } from "../../harness/truth";
import { boundary, caseOf, clusterPipeline, consume, onCluster, THREE_BROKERS } from "./on-cluster";

const NAME = "weak-durability";

async function healthy(bench: Bench, pipeline: Pipeline) {
  const from = await boundary();
  await pipeline.produce(orders(2 * PARTITIONS));
  const window = { from, to: await boundary() };
  await consume(bench, pipeline);
  const fates = await observeFates(pipeline, window);
  confirmFates(fates, {});
  return { pipeline, window, fates };
}

export const weakDurability: Scenario = {
  name: NAME,
  summary: "Nothing is lost, on topics with one replica, with min.insync.replicas=1 and with unclean elections",
  needs: THREE_BROKERS,
  stage: (outer) =>
    onCluster(outer, async (bench) => {
      const twoCopies = { "min.insync.replicas": "2" };
      const topic = (replicas: number[], config: Record<string, string>) =>
        clusterPipeline(bench, NAME, () => replicas, config);
      // One after another: kafkajs fails a call for any topic while a broker has yet to hear of one.
      const topics = [
        await topic([1], {}),
        await topic([1, 2, 3], { "min.insync.replicas": "1" }),
        await topic([1, 2, 3], { ...twoCopies, "unclean.leader.election.enable": "true" }),
        await topic([1, 2, 3], twoCopies),
      ];
      const [single, oneCopy, unclean, durable] = await Promise.all(topics.map((one) => healthy(bench, one)));
      assert.ok(single && oneCopy && unclean && durable);
      const warns = (name: string, on: typeof single, said: Record<string, string[]>, producer?: object): Case => {
        const findings = Object.entries(said).map(([rule, phrases]) => ({
          stage: "kafka",
          rule: `kafka.${rule}`,
          phrases,
        }));
        const expected = expectation(on.pipeline, on.fates, {
          outcome: "all-accounted-for",
          blamed: null,
          stages: { kafka: "ok" },
          findings,
        });
        const { pipeline, window } = on;
        return caseOf(single.pipeline, {
          name,
          pipeline,
          window,
          producer,
          expected,
          kafka: Object.keys(said),
          verdict: null,
        });
      };
      const declared = { "weak-acks": ["acks=1", "before any follower"], "faulty-client": ["sarama 1.42.1", "1.43.3"] };
      return {
        pipeline: single.pipeline,
        window: single.window,
        cases: [
          warns("one-replica", single, { [NAME]: ["one replica", "acks=all", "failed disk"] }),
          warns("one-in-sync", oneCopy, { [NAME]: ["min.insync.replicas=1", "as weak as `acks=1`"] }),
          warns("unclean-allowed", unclean, { [NAME]: ["unclean", "stale", "acks=all"] }),
          warns("durable", durable, {}, { acks: "all", client: "sarama", version: "1.43.3" }),
          warns("declared", durable, declared, { acks: 1, client: "sarama", version: "1.42.1" }),
        ],
      };
    }),
};
