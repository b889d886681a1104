import assert from "node:assert/strict";
import type { Scenario } from "../harness/scenario";
import { warmUpLogs } from "../services/clickhouse";
import { silentDrop } from "./silent-drop";

const ROTATED_LOGS = ["query_log", "part_log"];

export const logRotated: Scenario = {
  name: "log-rotated",
  summary: "silent-drop, after its log rows were moved to query_log_0 and part_log_0, as by an upgrade",
  exclusive: true,
  async stage(bench) {
    const staged = await silentDrop.stage(bench);
    for (const node of bench.lab.nodes) {
      await node.flushLogs();
      for (const log of ROTATED_LOGS) {
        await node.run(`RENAME TABLE system.${log} TO system.${log}_0`);
        bench.onCleanup(async () => {
          await node.flushLogs();
          await node.run(`INSERT INTO system.${log} SELECT * FROM system.${log}_0`);
          await node.run(`DROP TABLE system.${log}_0`);
        });
      }
      await warmUpLogs(node);
    }

    const holders = await bench.lab.clickhouse.rows(
      `SELECT DISTINCT toString(_table) AS log FROM merge('system', '^query_log')
       WHERE startsWith(Settings['insert_deduplication_token'], {topic:String})`,
      { topic: staged.pipeline.names.topic },
    );
    assert.deepEqual(holders, [{ log: "query_log_0" }]);
    return staged;
  },
};
