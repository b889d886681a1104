import { archiveLogs } from "../harness/archive";
import { orders, PARTITIONS } from "../harness/orders";
import { allClear, blindInsert } from "../harness/safeguard-cases";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";

export const logsDeniedArchived: Scenario = {
  name: "logs-denied-archived",
  summary: "Rowtrace's user may read the copies that materialized views make of the logs, and not the logs",
  exclusive: true,
  async stage(bench) {
    const [tables, views] = [await archiveLogs(bench), await archiveLogs(bench, "view")];
    const pipeline = await bench.pipeline();
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(2 * PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});

    const variant = { identity: false, username: "rowtrace_no_logs" };
    const finding = { rule: "insert.unreadable", phrases: ["takes the grant on its source too"] };
    const denied = blindInsert(pipeline, fates, finding, pipeline.produced);
    return {
      pipeline,
      window,
      cases: [
        { name: "tables", variant: { ...variant, logs: tables }, expected: allClear(pipeline, fates) },
        { name: "views", variant: { ...variant, logs: views }, expected: denied },
      ],
    };
  },
};
