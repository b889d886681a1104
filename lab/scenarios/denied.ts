import assert from "node:assert/strict";
import { ClickHouseNode } from "../clients/clickhouse";
import { orders, PARTITIONS } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { blindInsert, bothWays } from "../harness/safeguard-cases";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";

const USERNAME = "rowtrace_no_part_log";

export const denied: Scenario = {
  name: "denied",
  summary: "Rowtrace's user may read query_log and not part_log",
  async stage(bench) {
    const pipeline = await bench.pipeline();
    let written: Produced[] = [];
    const window = await pipeline.window(async () => {
      written = await pipeline.deliver(orders(2 * PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});

    const { url, reader } = bench.lab.endpoints.clickhouse;
    const restricted = new ClickHouseNode(url, { ...reader, username: USERNAME });
    await restricted.run("SELECT query_id FROM system.query_log LIMIT 1");
    await assert.rejects(restricted.run("SELECT query_id FROM system.part_log LIMIT 1"), /ACCESS_DENIED/);

    const finding = {
      rule: "insert.unreadable",
      phrases: [new RegExp(`GRANT SELECT ON system\\.part_log\\S* TO ${USERNAME}`)],
    };
    const withoutIds = blindInsert(pipeline, fates, finding, written);
    return {
      pipeline,
      window,
      cases: bothWays(blindInsert(pipeline, fates, finding), withoutIds, { username: USERNAME }),
    };
  },
};
