import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Recorder } from "@/lib/core/evidence/recorder";
import { sumOf } from "@/lib/model/grouping";
import type { Observed } from "@/lib/model/observed";
import { DEFAULT_LIMITS } from "@/lib/model/pipeline";
import { readArrivals } from "@/lib/pipelines/clickhouse/client/arrivals";
import { readUnloggedParts } from "@/lib/pipelines/clickhouse/client/log-coverage";
import { withLogs } from "@/lib/pipelines/clickhouse/client/logs";
import { readDetachedParts, readDroppedBlocks, readSkippedBlocks } from "@/lib/pipelines/clickhouse/client/lost-parts";
import { greet, readNodes } from "@/lib/pipelines/clickhouse/client/nodes";
import { readRemovals } from "@/lib/pipelines/clickhouse/client/removals";
import { Session } from "@/lib/pipelines/clickhouse/client/session";
import type { Period } from "@/lib/pipelines/clickhouse/client/system-logs";
import { readHolders, readIsFedOnAnyNode, readPartitions, resolveTable } from "@/lib/pipelines/clickhouse/client/table";
import { Bench } from "./support/bench";
import { routeFor } from "./support/route";

const bench = new Bench();
const TABLES = ["quiet", "dropped", "deleted", "passed_over", "unlogged", "broken", "fed", "earlier", "later"];

function value<T>(read: Observed<T>): T {
  if (!read.ok) throw new Error(read.reason);
  return read.value;
}

async function open(database: string, table: string, period: Period) {
  const { url, reader, cluster } = bench.lab.endpoints.clickhouse;
  const recorder = new Recorder(new AbortController().signal, DEFAULT_LIMITS);
  const session = new Session({ url, ...reader, cluster }, recorder, DEFAULT_LIMITS.callTimeoutMs);
  const server = value(await greet(session));
  value(await readNodes(session, server, null));
  const { shape } = value(await resolveTable(session, server, { database, table }, null));
  const logs = value(
    await withLogs(session, ["part"], (own) => Promise.resolve({ ok: true, value: own, evidence: [] })),
  );
  return { session, logs, shape, storage: shape.storage, period };
}

type Asker = Awaited<ReturnType<typeof open>>;

const READS: Record<string, (asker: Asker) => Promise<Observed<unknown>>> = {
  holders: ({ session, storage }) => readHolders(session, storage),
  partitions: ({ session, storage }) => readPartitions(session, storage, null),
  arrivals: ({ session, storage, period }) => readArrivals(session, storage, period, []),
  unlogged: ({ session, storage, period }) => readUnloggedParts(session, storage, period, new Map()),
  detached: ({ session, storage, period }) => readDetachedParts(session, storage, null, period),
  gone: readDroppedBlocks,
  skipped: readSkippedBlocks,
  removals: ({ session, shape, period }) => readRemovals(session, shape, period),
  fed: ({ session, shape }) => readIsFedOnAnyNode(session, shape),
};

test("tables that are asked about at once each get their own answer, from fewer queries", async (context) => {
  const route = await routeFor(context, bench, "quiet");
  const { clickhouse } = bench.lab;
  const { database } = route.names;
  const nowMs = () => route.number("toUnixTimestamp64Milli(now64(3))");
  const sinceMs = (await nowMs()) - 2000;
  for (const table of TABLES) {
    await route.run(`CREATE TABLE $.${table} (id UInt64, day UInt8) ENGINE = MergeTree PARTITION BY day ORDER BY id
      SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1, remove_empty_parts = 0`);
    for (const id of [1, 2, 3]) await route.run(`INSERT INTO $.${table} SETTINGS async_insert = 0 VALUES (${id}, 1)`);
  }
  const writtenMs = await nowMs();
  for (const table of ["dropped", "earlier", "later"]) await route.run(`ALTER TABLE $.${table} DROP PARTITION 1`);
  await route.run("ALTER TABLE $.deleted DELETE WHERE id = 2 SETTINGS mutations_sync = 1, log_queries = 0");
  await route.run("ALTER TABLE $.broken DETACH PART '1_2_2_0' SETTINGS log_queries = 0");
  const [detached] = await clickhouse.rows<{ path: string }>(
    `SELECT path FROM system.detached_parts WHERE database = '${database}'`,
  );
  const folder = path.resolve(detached?.path ?? "");
  fs.renameSync(folder, path.join(folder, "../broken_1_2_2_0"));
  await route.run("CREATE TABLE $.front (id UInt64, day UInt8) ENGINE = Null");
  await route.run("CREATE MATERIALIZED VIEW $.feeder TO $.fed AS SELECT * FROM $.front");
  await clickhouse.flushLogs();
  for (const [table, sources] of [
    ["unlogged", "'1_3_3_0', '1_4_4_0'"],
    ["passed_over", "'1_1_1_0', '1_3_3_0'"],
  ])
    await route.run(`
      INSERT INTO system.part_log (event_date, event_time, event_time_microseconds, event_type, database, table, partition_id, merged_from)
      SETTINGS async_insert = 0 SELECT toDate(at), at, fromUnixTimestamp64Milli(${sinceMs}) AS at,
        'MergeParts', '$', '${table}', '1', [${sources}]`);
  const untilMs = (await nowMs()) + 1000;
  const periods: Record<string, Period> = {
    earlier: { sinceMs, untilMs: writtenMs },
    later: { sinceMs: untilMs + 1000, untilMs: untilMs + 2000 },
  };
  const askers = await Promise.all([
    ...TABLES.map((table) => open(database, table, periods[table] ?? { sinceMs, untilMs })),
    open(database, "absent", { sinceMs, untilMs }),
  ]);
  const again = await open(database, "later", { sinceMs, untilMs });
  context.onTestFinished(async () => {
    for (const { session } of [...askers, again]) await session.close();
  });
  const queries = (): number => sumOf(askers, ({ session }) => session.recorder.cost.queries);

  for (const [name, read] of Object.entries(READS)) {
    const alone = [];
    const before = queries();
    for (const asker of askers) alone.push(value(await read(asker)));
    const each = (queries() - before) / askers.length;
    expect(new Set(alone.map((answer) => JSON.stringify(answer))).size, name).toBeGreaterThan(1);

    const together = await Promise.all([...askers, again].map(read));
    expect(together.map(value), name).toEqual([...alone, value(await read(again))]);

    // A statement or a view of any of them has each ask for itself.
    const calm = askers.filter(({ storage }) => !["dropped", "earlier", "later", "fed"].includes(storage.table));
    const apart = queries();
    await Promise.all(calm.map(read));
    expect(queries() - apart, name).toBeLessThanOrEqual(Math.ceil(each));
  }
});
