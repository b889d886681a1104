import assert from "node:assert/strict";
import { expectation } from "../../harness/expectation";
import { FAULTY_PARTITION, orders, PARTITIONS } from "../../harness/orders";
import type { Scenario } from "../../harness/scenario";
import { confirmFates, observeFates } from "../../harness/truth";
import { askCluster, stopBroker } from "../../services/cluster";
import { boundary, caseOf, clusterPipeline, consume, onCluster, THREE_BROKERS } from "./on-cluster";

export const leaderless: Scenario = {
  name: "leaderless",
  summary: "The broker with the only replica of one partition is down",
  needs: THREE_BROKERS,
  exclusive: true,
  stage: (outer) =>
    onCluster(outer, async (bench) => {
      const pipeline = await clusterPipeline(bench, "leaderless", (id) => [id === FAULTY_PARTITION ? 3 : 1], {});
      await pipeline.produce(orders(PARTITIONS));
      const from = await boundary();
      await pipeline.produce(orders(3 * PARTITIONS));
      const window = { from, to: await boundary() };
      await pipeline.produce(orders(2 * PARTITIONS));
      await consume(bench, pipeline);
      const fates = await observeFates(pipeline, window);
      confirmFates(fates, {});

      await stopBroker(3);
      await assert.rejects(
        askCluster((admin) => admin.fetchTopicMetadata({ topics: [pipeline.names.topic] })),
        /no leader/i,
        "The partition still has a leader.",
      );
      const readable = fates.filter(({ record }) => record.partition !== FAULTY_PARTITION);
      const expected = expectation(pipeline, readable, {
        outcome: "cannot-tell",
        blamed: "kafka",
        findings: [{ stage: "kafka", rule: "kafka.leaderless", phrases: [`leads partition ${FAULTY_PARTITION}`] }],
      });
      const kafka = ["leaderless", "unreadable", "weak-durability"];
      const only = caseOf(pipeline, { name: "identity", pipeline, window, expected, kafka, verdict: "kafka" });
      return { pipeline, window, cases: [only] };
    }),
};
