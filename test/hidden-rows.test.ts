// @module-tag long
import { expect, onTestFinished, test } from "vitest";
import { orders } from "@/lab";
import { orderColumns } from "@/lab/harness/orders";
import { Bench } from "./support/bench";
import { OwnClickHouse } from "./support/own-clickhouse";
import { countsOf, runOn } from "./support/run";

const bench = new Bench();

test("rows that a row policy hides are unknown, and not lost, where the logs cannot vouch for them", async () => {
  const own = new OwnClickHouse();
  onTestFinished(() => own.remove());
  await own.start();
  // The sink does not start on an empty database.
  await own.node.run("CREATE TABLE shop.other (id UInt64) ENGINE = Null");
  const connector = { ignorePartitionsWhenBatching: "true" };
  const pipeline = await bench.pipeline("hidden", { connector, sinkUrl: own.url });
  await own.node.run(
    `CREATE TABLE ${pipeline.qualifiedTable} (${orderColumns("UTC")}) ENGINE = MergeTree ORDER BY id SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0`,
  );
  const window = await pipeline.window(async () => {
    await pipeline.deliver(orders(16));
  });
  // Of these newer parts, the policy hides nothing.
  await own.node.run(
    `INSERT INTO ${pipeline.qualifiedTable} (id, ts) SELECT 4 * number + 1, now() FROM numbers(25)
     SETTINGS max_block_size = 1, min_insert_block_size_rows = 1, min_insert_block_size_bytes = 1`,
  );
  own.filtered = { username: "filtered", table: pipeline.names.table, condition: "id % 4 != 0" };
  await own.grant(`GRANT SELECT ON *.* TO "${own.newcomer.username}";`);

  const clickhouse = { url: own.url, ...own.newcomer, username: "filtered", cluster: "none" };
  const run = await runOn({ pipeline, window }, { clickhouse });

  expect(countsOf(run)).toEqual({ total: 16, present: 12, unknown: 4 });
  expect(JSON.stringify(run.stages)).toContain("as a row policy would");
});
