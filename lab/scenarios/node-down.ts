import assert from "node:assert/strict";
import { bystanders, orders, PARTITIONS } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { secondNode, stopSecondNode } from "../harness/replicas";
import { blindInsert, bothWays } from "../harness/safeguard-cases";
import type { Scenario } from "../harness/scenario";
import { whileStopped } from "../harness/sink-control";
import { confirmFates, observeFates } from "../harness/truth";

export const nodeDown: Scenario = {
  name: "node-down",
  summary: "The node that took some of the window's inserts does not answer",
  exclusive: true,
  async stage(bench) {
    const node = secondNode(bench.lab);
    const pipeline = await bench.pipeline({ sharded: true });
    let hidden: Produced[] = [];
    const window = await pipeline.window(async () => {
      await whileStopped(pipeline, () => pipeline.configureConnector({ sinkUrl: node.url }));
      hidden = await pipeline.deliver(bystanders());
      await whileStopped(pipeline, () => pipeline.configureConnector());
      await pipeline.deliver(orders(PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});
    const held = await node.rows<{ id: string }>(`SELECT id FROM ${pipeline.qualifiedTable} ORDER BY id`);
    assert.deepEqual(
      held,
      hidden.map(({ id }) => ({ id })),
    );

    await stopSecondNode(bench);

    // The rows are as far out of reach as the logs, so ids do not help.
    const finding = { rule: "insert.nodes-missing", phrases: ["Bring the node back"] };
    return { pipeline, window, cases: bothWays(blindInsert(pipeline, fates, finding, hidden)) };
  },
};
