// @module-tag long
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { LoggedInsert } from "@/bench/ledger-history";
import { startOwnNodes, type OwnNodes } from "@/bench/ledger-nodes";
import { logInserts } from "@/bench/ledger-rows";
import { waitFor } from "@/lab/wait";
import { Recorder } from "@/lib/core/evidence/recorder";
import type { PartitionSpan } from "@/lib/model/facts/memory";
import type { Observed } from "@/lib/model/observed";
import { DEFAULT_LIMITS, type ClickHouseConnection } from "@/lib/model/pipeline";
import { readArrivals } from "@/lib/pipelines/clickhouse/client/arrivals";
import { listAttempts, listLastFailures } from "@/lib/pipelines/clickhouse/client/attempts";
import type { LedgerSubject } from "@/lib/pipelines/clickhouse/client/insert-rows";
import { readEdges, readRanges, searchIn, type LedgerRanges } from "@/lib/pipelines/clickhouse/client/ledger";
import { readUnloggedParts } from "@/lib/pipelines/clickhouse/client/log-coverage";
import { greet, readNodes } from "@/lib/pipelines/clickhouse/client/nodes";
import { Session } from "@/lib/pipelines/clickhouse/client/session";
import { fewSpans } from "@/lib/pipelines/clickhouse/partition-spans";

// The rows are written into real system logs, so that inserts fall on either side of a slice's edge to the millisecond.

const DAY_AGO_MS = Math.floor(Date.now() / 1000) * 1000 - 86_400_000;
const [DIRECT_MS, SPREAD_MS] = [DAY_AGO_MS, DAY_AGO_MS + 3_600_000];

function insert(id: string, offsets: string, startedMs: number, rest: Partial<LoggedInsert> = {}): LoggedInsert {
  const usual = { node: 0, tookMs: 10, partRows: 10, deduplicatedRows: 0 };
  return { id, token: `orders-${offsets}`, startedMs, logged: ["QueryStart", "QueryFinish"], ...usual, ...rest };
}
const FAILS: Partial<LoggedInsert> = { logged: ["QueryStart", "ExceptionWhileProcessing"] };

const DIRECT = [
  insert("first", "0-0-9", 0),
  insert("over the edge", "0-10-19", 995, { node: 1 }),
  insert("slow", "0-20-29", 500, { tookMs: 300_000 }),
  insert("no start row", "0-30-39", 999, { logged: ["QueryFinish"], tookMs: 1500 }),
  insert("no end row", "0-40-49", 900, { logged: ["QueryStart"], tookMs: 2500 }),
  insert("on the edge", "0-50-59", 1000),
  insert("failed with a part", "0-60-69", 1990, { ...FAILS, tookMs: 20 }),
  insert("reused", "0-70-79", 2000, { partRows: 0 }),
  insert("reused", "0-80-89", 2100),
  insert("again", "0-0-9", 3000, { node: 1 }),
  insert("deduplicated", "0-50-59", 3100, { partRows: 0, deduplicatedRows: 10 }),
  insert("retried", "1-0-9", 3200, { ...FAILS, partRows: 0 }),
  insert("retried", "1-0-9", 3300),
  insert("another topic", "1-0-10-19", 3400),
  insert("no offsets", "backfill-20-29", 1200),
  insert("never logged", "1-10-19", 1500, { logged: [], node: 1 }),
].map((one) => ({ ...one, startedMs: DIRECT_MS + one.startedMs }));

function distributed(id: string, offsets: string, atMs: number, shareAfterMs: number, shareRows = 6): LoggedInsert[] {
  const initial = { id, startedMs: SPREAD_MS + atMs };
  return [
    insert(id, offsets, initial.startedMs, { partRows: 4 }),
    insert(`share of ${id}`, offsets, initial.startedMs + shareAfterMs, { node: 1, initial, partRows: shareRows }),
  ];
}
const SPREAD = [
  ...distributed("over the edge", "0-0-9", 998, 4),
  ...distributed("delivered late", "0-10-19", 1100, 120_000),
  ...distributed("to a slow clock", "0-20-29", 2001, -1000),
  ...distributed("short", "0-30-39", 2999, 4, 5),
];

let own: OwnNodes;
const sessions: Session[] = [];

beforeAll(async () => {
  own = await startOwnNodes();
  await logInserts(own.nodes, "direct", DIRECT);
  await logInserts(own.nodes, "spread", SPREAD);
  for (const node of own.nodes) {
    for (const log of ["query_log", "part_log"]) {
      const rows = `SELECT * FROM system.${log} WHERE event_time < now() - 3600`;
      await node.run(`CREATE TABLE shop.${log} ENGINE = MergeTree ORDER BY event_time AS ${rows}`);
    }
  }
});

afterAll(async () => {
  await Promise.all(sessions.map((session) => session.close()));
  await own.remove();
});

function value<T>(fact: Observed<T>): T {
  if (!fact.ok) throw new Error(fact.reason);
  return fact.value;
}

async function open(differences: Partial<ClickHouseConnection> = {}): Promise<Session> {
  const connection = { url: own.reader.url, ...own.account, cluster: "default", ...differences };
  const limits = { ...DEFAULT_LIMITS, callTimeoutMs: 120_000 };
  const session = new Session(connection, new Recorder(new AbortController().signal, limits), limits.callTimeoutMs);
  sessions.push(session);
  value(await readNodes(session, value(await greet(session)), "default"));
  return session;
}

function subjectOf(table: string, sinceMs: number, insertsPerSlice?: number): LedgerSubject {
  const storage = { database: "shop", table };
  return { tokenTopic: "orders", storage, route: [storage], sinceMs, untilMs: sinceMs + 200_000, insertsPerSlice };
}

const line = ({ partition, start, end }: PartitionSpan): string => `${partition}:${start}-${end}`;
const linesOf = ({ written, irregular }: LedgerRanges) => ({
  written: written.map((range) => `${line(range)}×${range.times}`),
  irregular: fewSpans(irregular).map(line),
});
const EVERYTHING = [0, 1].map((partition) => ({ partition, start: 0n, end: 100n }));

// With the system logs beside them, each row is read twice.
const ARCHIVES = {
  logs: { query: { database: "shop", table: "query_log" }, part: { database: "shop", table: "part_log" } },
};

describe.concurrent("the ledger", () => {
  test.each<[string, Partial<ClickHouseConnection>, number | undefined, number]>([
    ["at once", {}, undefined, 1],
    ["second by second, by a user who may set nothing", { username: "rowtrace_readonly1" }, 1, 4],
    ["in slices of an archive", ARCHIVES, 12, 3],
  ])("is the same when read %s", async (_, connection, insertsPerSlice, slices) => {
    const [session, subject] = [await open(connection), subjectOf("direct", DIRECT_MS, insertsPerSlice)];
    const ranges = value(await readRanges(session, subject));

    expect(ranges.slices).toHaveLength(slices);
    expect(linesOf(ranges)).toEqual({
      written: ["0:0-10×2", "0:10-40×1", "0:50-60×1"],
      irregular: ["0:40-90", "1:0-10"],
    });
    const { attempts } = value(await listAttempts(session, searchIn(ranges, subject, ranges.irregular), "Listed"));
    expect(attempts.map((one) => [one.queryId, line(one), one.ending, one.partRows, one.deduplicatedRows])).toEqual([
      ["no end row", "0:40-50", "open", 10, 0],
      ["on the edge", "0:50-60", "finished", 10, 0],
      ["failed with a part", "0:60-70", "failed", 10, 0],
      ["reused", "0:70-80", "finished", 0, 0],
      ["reused", "0:80-90", "finished", 10, 0],
      ["deduplicated", "0:50-60", "finished", 0, 10],
      ["retried", "1:0-10", "failed", 10, 0],
    ]);
    const stretchesRead = ranges.slices.map((read) => read.value);
    expect(value(await readArrivals(session, subject.storage, subject, stretchesRead))).toEqual([
      {
        partitionId: "all",
        rows: 120,
        lastMs: DIRECT_MS + 3409,
        lastUnexplainedMs: DIRECT_MS + 1509,
        lastForeignMs: DIRECT_MS + 1509,
      },
    ]);
  });

  test.each([undefined, 1])("keeps a Distributed insert whole, with %s inserts to a slice", async (size) => {
    const [session, subject] = [await open(), subjectOf("spread", SPREAD_MS, size)];
    const ranges = value(await readRanges(session, subject));

    expect(linesOf(ranges)).toEqual({ written: ["0:0-30×1"], irregular: ["0:30-40"] });
    const { attempts } = value(await listAttempts(session, searchIn(ranges, subject, ranges.irregular), "Listed"));
    expect(attempts).toMatchObject([{ queryId: "short", partRows: 9 }]);
    const window = { fromMs: SPREAD_MS + 1000, toMs: SPREAD_MS + 2500 };
    const [edge] = value(await readEdges(session, subject, window, [0]));
    expect(edge).toEqual({ partition: 0, endBeforeWindow: 10n, firstAfterWindow: 30n });
  });

  test("keeps a real Distributed insert whole whose share is sent in a later second", async () => {
    const [first, second] = own.nodes;
    for (const node of own.nodes) await node.run("CREATE TABLE shop.real (id UInt64) ENGINE = MergeTree ORDER BY id");
    await first.run("CREATE TABLE shop.front AS shop.real ENGINE = Distributed(default, shop, real, id)");
    await first.run("SYSTEM STOP DISTRIBUTED SENDS shop.front");
    const sinceMs = Date.now();
    const settings = "insert_deduplication_token = 'orders-0-0-3', async_insert = 0";
    await first.run(`INSERT INTO shop.front SETTINGS ${settings} VALUES (0), (1), (2), (3)`);
    const sentIn = Math.floor(Date.now() / 1000);
    await waitFor("the next second", () => Date.now() >= (sentIn + 1) * 1000, { intervalMs: 50 });
    await first.run("SYSTEM FLUSH DISTRIBUTED shop.front");
    await Promise.all([first.flushLogs(), second.flushLogs()]);

    const ranges = value(await readRanges(await open(), subjectOf("real", sinceMs, 1)));

    expect(ranges.slices.length).toBeGreaterThan(1);
    expect(linesOf(ranges)).toEqual({ written: ["0:0-4×1"], irregular: [] });
  });

  test("reads again only the slices that can have changed", async () => {
    const [session, subject] = [await open(), subjectOf("spread", SPREAD_MS, 6)];
    const before = await readRanges(session, subject);
    const again = await readRanges(session, subject, undefined, value(before));

    expect(linesOf(value(again))).toEqual(linesOf(value(before)));
    expect(again.evidence.length).toBeGreaterThan(1);
    expect(again.evidence.filter((id) => before.evidence.includes(id))).toEqual(before.evidence.slice(0, -1));
  });
});

describe.concurrent("the list of inserts", () => {
  const subject = subjectOf("direct", DIRECT_MS);

  test("finds those that touch any of 100,000 spans on 1,000 partitions, and not their neighbours", async () => {
    const elsewhere = Array.from({ length: 100_000 }, (_, index) => {
      const start = 10n ** 14n + BigInt(index) * 1000n;
      return { partition: 2 + (index % 998), start, end: start + 5n };
    });
    const here = [
      { partition: 0, start: 19n, end: 20n },
      { partition: 0, start: 60n, end: 70n },
    ];
    const touching = [...here, ...fewSpans(elsewhere)];

    const { attempts } = value(await listAttempts(await open(), { subject, touching }, "Listed"));

    expect(attempts.map(({ queryId }) => queryId)).toEqual(["over the edge", "failed with a part"]);
  });

  test("that is too long gives the earliest, each of them whole", async () => {
    const list = value(await listAttempts(await open(), { subject, touching: EVERYTHING, most: 4 }, "Listed"));

    expect(list.complete).toBe(false);
    expect(list.attempts.map(({ queryId, ending }) => [queryId, ending])).toEqual([
      ["first", "finished"],
      ["slow", "finished"],
      ["no end row", "open"],
      ["over the edge", "finished"],
    ]);
  });

  test("of the last failures has the newest first", async () => {
    const failures = value(await listLastFailures(await open(), { subject, touching: EVERYTHING }, "Listed"));

    expect(failures.map(({ queryId }) => queryId)).toEqual(["retried", "failed with a part"]);
  });
});

test("a part that a merge used up and that was never logged as made is a hole", async () => {
  const [session, subject] = [await open(), subjectOf("direct", DIRECT_MS)];
  const merge = (atMs: number, names: string): Promise<string> =>
    own.nodes[0].run(`
      INSERT INTO system.part_log (event_date, event_time, event_time_microseconds, event_type, database, table, part_name, merged_from)
      SELECT toDate(at), at, fromUnixTimestamp64Milli(${atMs}) AS at, 'MergeParts', 'shop', 'direct', 'all_1_4_1', [${names}]`);
  const lastMs = async () => value(await readUnloggedParts(session, subject.storage, subject)).lastMs;

  await merge(DIRECT_MS + 9000, "'all_1_1_0', 'all_4_4_0'");
  expect(await lastMs()).toBeNull();
  // The other node made a part of this name.
  await merge(DIRECT_MS + 8000, "'all_2_2_0', 'all_3_3_0'");
  expect(await lastMs()).toBe(DIRECT_MS + 8999);
});
