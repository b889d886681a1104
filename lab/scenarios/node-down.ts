import assert from "node:assert/strict";
import { bystanders, orders, PARTITIONS } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { blindInsert, bothWays } from "../harness/safeguard-cases";
import type { Scenario } from "../harness/scenario";
import { whileStopped } from "../harness/sink-control";
import { confirmFates, observeFates } from "../harness/truth";
import { CLICKHOUSE_SERVICES, startNode, stopNode } from "../services/clickhouse";
import { servicePid } from "../services/processes";

export const nodeDown: Scenario = {
  name: "node-down",
  summary: "The node that took some of the window's inserts does not answer",
  exclusive: true,
  async stage(bench) {
    const [node, service] = [bench.lab.nodes[1], CLICKHOUSE_SERVICES[1]];
    assert.ok(node && service, "The lab has no second node.");
    const pipeline = await bench.pipeline();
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

    bench.onCleanup(async () => {
      if (servicePid(service) === undefined) await startNode(service, node);
    });
    await stopNode(service);
    await assert.rejects(node.ping());

    // The rows are as far out of reach as the logs, so ids do not help.
    const finding = { rule: "insert.nodes-missing", phrases: ["Bring the node back"] };
    return { pipeline, window, cases: bothWays(blindInsert(pipeline, fates, finding, hidden)) };
  },
};
