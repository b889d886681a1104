import type { Bucket } from "@/lib/model/accounting";
import { NO_READINGS, type Facts, type Readings } from "@/lib/model/facts";
import type { ConnectorSettings } from "@/lib/model/facts/connector";
import type { Attempt, WrittenRange } from "@/lib/model/facts/ledger";
import type { DeadLetter, PartitionRecords, Replays, SinkRows, TopicRecord } from "@/lib/model/facts/records";
import type { Removal, TableShape } from "@/lib/model/facts/table";
import { gap, observed } from "@/lib/model/observed";
import { DEFAULT_LIMITS } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";

export const FROM_MS: number = Date.parse("2026-12-24T01:00:00Z");
export const NOW_MS: number = FROM_MS + 3_600_000;
const DAY_MS = 86_400_000;

/** What really happened to a batch, and so the bucket of its records. */
export const STORIES = {
  written: "present",
  twice: "present",
  deduplicated: "present",
  late: "present",
  retried: "present",
  replayed: "present",
  failed: "lost",
  unsent: "lost",
  dead: "deadLettered",
  shifted: "misplaced",
  deleted: "removed",
  waiting: "pending",
} as const satisfies Record<string, Bucket>;

export interface Batch {
  story: keyof typeof STORIES;
  size: number;
  /** Ends in a tombstone. */
  tombstone?: boolean;
  /** Is followed by a transaction's marker. */
  marker?: boolean;
}

export interface History {
  /** Batches that are `waiting` are moved to the end of their partition. */
  partitions: Batch[][];
  identity?: boolean;
  groupOnly?: boolean;
  settings?: Partial<ConnectorSettings>;
  table?: Partial<TableShape>;
}

export interface World {
  scope: Scope;
  facts: Facts;
  /** The bucket of each record, by "partition offset". */
  truth: Map<string, Bucket>;
  replayed: Set<string>;
}

export function attempt(partition: number, start: bigint, end: bigint, rest: Partial<Attempt> = {}): Attempt {
  const token = `orders-${partition}-${start}-${end - 1n}`;
  const nothing = { errorCode: 0, reportedRows: 0, partRows: 0, deduplicatedRows: 0, partBytes: 500 };
  const base = { partition, start, end, token, startedMs: NOW_MS - 1000, ending: "finished", error: "" } as const;
  return {
    ...base,
    ...nothing,
    allowsBadRows: false,
    async: false,
    queryId: `${token} ${JSON.stringify(rest)}`,
    ...rest,
  };
}

function attemptsOf({ story }: Batch, rows: number): Partial<Attempt>[] {
  const wrote = { partRows: rows, reportedRows: rows };
  const failed = { ending: "failed", errorCode: 27, error: "Code: 27. Cannot parse input" } as const;
  if (story === "unsent" || story === "waiting") return [];
  if (story === "failed" || story === "dead" || story === "replayed") return [failed];
  if (story === "twice") return [wrote, { ...wrote, startedMs: NOW_MS - 900 }];
  if (story === "deduplicated") return [wrote, { reportedRows: rows, deduplicatedRows: rows }];
  if (story === "retried") return [{ ...failed, errorCode: 252 }, wrote];
  return [story === "late" ? { partRows: rows, ending: "open" } : wrote];
}

function rowsOf({ story }: Batch, eventMs: number): SinkRows[] {
  if (story === "shifted") return [{ partitionId: "20261223", eventMs: eventMs - 8 * 3_600_000, count: 1 }];
  return STORIES[story] === "present" ? [{ partitionId: "20261224", eventMs, count: story === "twice" ? 2 : 1 }] : [];
}

/** The facts that complete, truthful sources would give for a history. Each reading cites its own name. */
export function worldOf(history: History): World {
  const truth = new Map<string, Bucket>();
  const replayed = new Set<string>();
  const replays: Replays["found"] = [];
  const read = new Map<number, PartitionRecords>();
  const committed = new Map<number, bigint>();
  const byId = new Map<string, SinkRows[]>();
  const written: WrittenRange[] = [];
  const attempts: Attempt[] = [];
  const letters: DeadLetter[] = [];
  const removals: Removal[] = [];
  const identity = history.identity ?? true;

  for (const [partition, batches] of history.partitions.entries()) {
    const records: TopicRecord[] = [];
    let offset = 0n;
    committed.set(partition, 0n);
    for (const batch of batches.toSorted((a, b) => Number(a.story === "waiting") - Number(b.story === "waiting"))) {
      const start = offset;
      for (let index = 0; index < batch.size + (batch.tombstone ? 1 : 0); index++, offset++) {
        const tombstone = index === batch.size;
        const timestampMs = (batch.story === "waiting" ? NOW_MS - 5000 : FROM_MS) + Number(offset);
        const id = identity && !tombstone ? `${partition}.${offset}` : null;
        const digest = 1000 * partition + Number(offset);
        const eventMs = identity ? timestampMs : null;
        records.push({
          partition,
          offset,
          timestampMs,
          tombstone,
          id,
          eventMs,
          digest,
          aborted: false,
          filtered: false,
          misfit: null,
          values: null,
          preview: null,
        });
        truth.set(`${partition} ${offset}`, tombstone ? "byDesign" : STORIES[batch.story]);
        if (batch.story === "replayed") replayed.add(`${partition} ${offset}`);
        // The copy stands in the offset after the batch, which holds no record of the window.
        const after = start + BigInt(batch.size + (batch.tombstone ? 1 : 0));
        const copies = [{ partition, timestampMs, offset: after, elsewhere: false }];
        if (batch.story === "replayed") replays.push({ partition, offset, copies });
        if (id !== null) byId.set(id, rowsOf(batch, timestampMs));
        const letter = { dlqPartition: 0, dlqOffset: BigInt(letters.length), batch: null, rootCause: null };
        if (batch.story === "dead") letters.push({ ...letter, origin: { partition, offset }, timestampMs, digest });
      }
      const own = attemptsOf(batch, batch.size).map((rest) => attempt(partition, start, offset, rest));
      const plain = own.filter((one) => one.ending === "finished" && one.partRows === Number(offset - start));
      if (plain.length > 0) written.push({ partition, start, end: offset, times: plain.length });
      if (own.length > 1 || own.length > plain.length) attempts.push(...own);
      if (batch.story === "deleted")
        removals.push({ kind: "delete", atMs: NOW_MS - 500, partitionId: null, what: "a DELETE" });
      if (batch.story === "replayed") offset++;
      if (batch.story !== "waiting") committed.set(partition, offset);
      if (batch.marker) offset++;
    }
    read.set(partition, { read: [{ start: 0n, end: offset }], records });
  }

  const ids = [...read.keys()];
  const endOf = (partition: number): bigint => read.get(partition)?.read[0]?.end ?? 0n;
  const dlq = letters.length > 0 ? "orders-dlq" : null;
  const doubtful = [
    ...new Map(attempts.map(({ token, partition, start, end }) => [token, { partition, start, end }])).values(),
  ];
  const values: { [Name in keyof Readings]?: Extract<Readings[Name], { ok: true }>["value"] } = {
    connectorSettings: { ...SETTINGS, dlq, ...history.settings },
    connectorStatus: {
      state: "RUNNING",
      rootCause: null,
      tasks: [{ id: 0, state: "RUNNING", worker: "w", rootCause: null }],
    },
    layout: {
      exists: true,
      partitions: ids.map((partition) => ({
        partition,
        leader: 1,
        replicas: [1, 2, 3],
        inSync: [1, 2, 3],
        offline: [],
      })),
    },
    topicSettings: { retentionMs: 3 * DAY_MS, retentionBytes: null, compacted: false, minInSync: 2 },
    logDirs: [1, 2, 3].map((broker) => ({ broker, failed: [], problem: null })),
    lineage: { topicId: "orders-id", terms: [] },
    logHistory: { cuts: [], replacedAfterMs: null },
    silences: [],
    bounds: {
      unreadable: [],
      partitions: ids.map((partition) => ({
        partition,
        logStart: 0n,
        windowStart: 0n,
        windowEnd: endOf(partition),
        highWatermark: endOf(partition),
      })),
    },
    laterBounds: { unreadable: [], partitions: [] },
    timeMarks: [0n, 3n].map((at, index) => ({
      atMs: FROM_MS + index * 60_000,
      offsets: new Map(ids.map((id) => [id, at])),
    })),
    commits: [{ atMs: NOW_MS, committed }],
    group: { state: "Stable", members: [{ clientId: "sink", host: "w", partitions: ids }] },
    nodes: { cluster: null, answered: [{ name: "node", nowMs: NOW_MS }], shortfall: null },
    table: { ...TABLE, ...history.table },
    replicas: [],
    tablePartitions: [{ id: "20261224", rows: 10_000, times: null, modifiedMs: NOW_MS }],
    ledger: {
      sinceMs: 0,
      untilMs: NOW_MS,
      written,
      anyInsert: true,
      doubtful,
      attempts,
      attemptsComplete: true,
      offsetsRestarted: false,
    },
    ledgerEdges: [],
    laterFailures: [],
    justAfterWindow: 0,
    upstreamCount: 0,
    logs: [
      { node: "node", queryLogSinceMs: FROM_MS - DAY_MS, queryLogUntilMs: NOW_MS, partLogSinceMs: FROM_MS - DAY_MS },
    ],
    arrivals: [{ partitionId: "20261224", rows: 1, lastMs: NOW_MS, lastUnexplainedMs: null }],
    unloggedParts: { lastMs: null, mayAwaitFlush: false },
    viewRuns: [],
    queuedFiles: 0,
    removals,
    records: { partitions: read, shortfall: null, widened: false },
    rows: { byId, doubt: null },
    deadLetters: { letters, complete: true, retentionMs: 7 * DAY_MS },
    replays: { found: replays, whole: true },
    upstreamIds: { listed: [], batches: [] },
  };
  const readings = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, observed(value, [name])]));
  const table = TABLE.storage;
  const target = { topic: "orders", tokenTopic: "orders", group: "connect-sink", dlq, table, landing: table };
  const facts = { ...NO_READINGS, ...readings, nowMs: NOW_MS, target };
  const scope: Scope = {
    pipeline: "orders",
    timezone: "UTC",
    fromMs: FROM_MS,
    toMs: NOW_MS,
    destination: "table",
    writer: history.groupOnly ? "consumer" : "connect",
    connector: history.groupOnly ? null : "sink",
    identity: identity ? [{ from: "value", field: "id", column: "id" }] : null,
    eventTime: identity ? { from: "value", field: "ts", column: "ts" } : null,
    upstream: null,
    brokers: "127.0.0.1:9092",
    limits: DEFAULT_LIMITS,
  };
  const unasked: (keyof Readings)[] = [
    "upstreamIds",
    ...(identity ? [] : (["rows"] as const)),
    ...(history.groupOnly ? (["connectorSettings", "connectorStatus"] as const) : []),
  ];
  return { scope, truth, replayed, facts: without(facts, unasked) };
}

export function claimUpstream({ scope, facts }: World, count: number): void {
  scope.upstream = "count";
  facts.upstreamCount = observed(count, ["upstreamCount"]);
}

export function without(facts: Facts, names: readonly (keyof Readings)[]): Facts {
  return { ...facts, ...Object.fromEntries(names.map((name) => [name, gap("Denied.", "Grant it.", [name])])) };
}

/** The value of a reading, to look at or to change in place. */
export function valueIn<Name extends keyof Readings>(
  facts: Facts,
  name: Name,
): Extract<Readings[Name], { ok: true }>["value"] {
  const reading: Readings[keyof Readings] = facts[name];
  if (!reading.ok) throw new Error(`${name} is a gap.`);
  return reading.value;
}

const SETTINGS: ConnectorSettings = {
  toleratesErrors: true,
  dlq: null,
  dlqHeaders: true,
  group: "connect-sink",
  exactlyOnce: false,
  sendsTokens: true,
  fixedToken: false,
  logsErrors: false,
  clientV2: false,
  namesakes: [],
  splitsDatabase: false,
  skipsMissingTable: false,
  skipsStateMismatch: false,
  isolation: null,
  filters: [],
  opaqueTransforms: [],
  insertsAsync: false,
  waitsForAsync: true,
  allowsBadRows: false,
  ignoresViewErrors: false,
};

const TABLE: TableShape = {
  storage: { database: "shop", table: "orders" },
  exists: true,
  engine: "MergeTree",
  replicated: false,
  collapses: false,
  fedByView: false,
  distributed: null,
  partitionKey: "toYYYYMMDD(ts)",
  ttl: null,
  deduplicationWindow: 100,
  columns: { id: "UInt64", ts: "DateTime64(3, 'UTC')" },
  serverZone: "UTC",
  changedMs: 0,
  holders: ["node"],
  onlyHere: true,
};
