import { mayHaveLostItsHead } from "@/lib/core/window";
import type { Facts, Readings } from "@/lib/model/facts";
import type { Attempt } from "@/lib/model/facts/ledger";
import type { TopicRecord } from "@/lib/model/facts/records";
import { least } from "@/lib/model/grouping";
import { evidenceOf, mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset } from "@/lib/model/span";
import { readArrivals } from "../client/arrivals";
import { countUnflushed, hasAsyncLog } from "../client/async-inserts";
import { listAttempts, listLastFailures } from "../client/attempts";
import type { LedgerCollection, LedgerSubject } from "../client/insert-rows";
import { readEdges, readRanges, readViewRuns, searchIn, type LedgerRanges } from "../client/ledger";
import { readLogSpans, readUnloggedParts } from "../client/log-coverage";
import type { TableCollection } from "../client/session";
import { msUntilBeat } from "../client/shared-reads";
import { readPartitions, readQueuedFiles } from "../client/table";
import { fewSpans } from "../partition-spans";
import { withCopies } from "../table/collect-copies";
import { collectRemovals } from "../table/collect-removals";
import { replicaPathsOf } from "../table/replicas";
import { awaitsFlush, coversWindow, isAtRest, lacksRows, seemsAtRest } from "./collect-flush";
import { readLedger } from "./collect-ledger";
import { ledgerUnfit, logsOfHolders, queryLogsCaughtUp } from "./coverage-gaps";

/** Kafka accepts a timestamp up to an hour ahead of its own clock, so a record's insert can be that much older. */
export const CLOCK_SLACK_MS = 3_600_000;
// ClickHouse flushes its logs every 7.5 s by default.
const LONGEST_FLUSH_WAIT_MS = 10_000;
const FLUSH_POLL_MS = 400;
/** Nobody waits for a check, and there are many. One that comes every few seconds polls sooner. */
const CHECK_POLL_MS = 2500;
/** A window that ended longer ago than this is past, and may need no flush. */
export const RECENT_MS: number = 10 * 60_000;
type LogState = Pick<Facts, "logs" | "unloggedParts">;
type InsertReadings = Partial<Readings> & Pick<Readings, "ledger">;

/** Null until the table is resolved and its nodes have answered. */
export function ledgerSubject({ scope, facts }: TableCollection): LedgerSubject | null {
  const { nodes, table, target } = facts;
  if (!table.ok || !nodes.ok) return null;
  const { storage, distributed } = table.value;
  return {
    tokenTopic: target.tokenTopic ?? "",
    storage,
    route: [storage, distributed, target.table, target.landing].filter((name) => name !== null),
    sinceMs: Math.max(0, scope.fromMs - CLOCK_SLACK_MS),
    untilMs: Math.max(...nodes.value.answered.map((node) => node.nowMs)),
  };
}

/** `toDate` waits for the logs even where the window does not need it: a check answers for all the time since the last. */
export async function collectInserts(collection: TableCollection, toDate = false): Promise<Partial<Readings>> {
  const { scope, facts, clickhouse, recorder } = collection;
  const { table } = facts;
  const subject = ledgerSubject(collection);
  if (!table.ok) return { ledger: table, removals: table };
  if (!subject) return {};

  const resolved = { ...collection, table: table.value, subject };
  // How far the logs reach is read before the ledger, or it could promise rows that the ledger came too early for.
  const deadline = performance.now() + LONGEST_FLUSH_WAIT_MS;
  const isUnhurried = toDate && scope.toMs - scope.fromMs > LONGEST_FLUSH_WAIT_MS;
  if (toDate) await untilCaughtUp(resolved, deadline, isUnhurried ? CHECK_POLL_MS : FLUSH_POLL_MS);
  const state = await readLogState(resolved);
  const known = { ...facts, ...state };
  const flushed = !awaitsFlush(known);
  const isPast = !toDate && facts.nowMs - scope.toMs >= RECENT_MS;
  let early: Observed<LedgerRanges> | null = null;
  let replaced: Observed<unknown>[] = [];
  if (flushed || isPast) {
    early = await readRanges(clickhouse, subject);
    // Each check's ledger takes its own time, and they share what follows only if they go on together.
    if (isUnhurried) await recorder.pause(msUntilBeat(CHECK_POLL_MS));
    if (flushed || !early.ok) return { ...state, ...(await readInsertFacts({ ...resolved, facts: known }, early)) };
    const covered = coversWindow(known, early.value);
    const { written, irregular } = early.value;
    const namesRows = scope.identity !== null || scope.offsets !== undefined;
    const byIds = scope.connector === null && namesRows && written.length + irregular.length === 0;
    if (covered || seemsAtRest(known, early.value, byIds)) {
      const read = await readInsertFacts({ ...resolved, facts: known }, early);
      if (covered && !lacksRows({ ...known, ...read })) return { ...state, ...read };
      if (isAtRest({ ...known, ...read }, byIds)) {
        return { ...state, ...read, ledger: mapObserved(read.ledger, (ledger) => ({ ...ledger, atRest: true })) };
      }
      replaced = Object.values(read);
    }
  }

  const later = await waitForFlush(resolved, state, toDate ? deadline : performance.now() + LONGEST_FLUSH_WAIT_MS);
  const ranges = await readRanges(clickhouse, subject, undefined, early?.ok ? early.value : undefined);
  const stale = evidenceOf(...replaced, ...(early ? [early] : [])).filter((id) => !ranges.evidence.includes(id));
  recorder.forget(observed(null, stale));
  return { ...later, ...(await readInsertFacts({ ...resolved, facts: { ...facts, ...later } }, ranges)) };
}

/** Everything else that the logs and the table say of the inserts. */
async function readInsertFacts(collection: LedgerCollection, ranges: Observed<LedgerRanges>): Promise<InsertReadings> {
  const { scope, facts, clickhouse, table, subject } = collection;
  const headless = (valueOf(facts.bounds)?.partitions ?? [])
    .filter(mayHaveLostItsHead)
    .map(({ partition }) => partition);
  const slices = valueOf(ranges)?.slices.map(({ value }) => value);
  const newestMs = least(logsOfHolders(facts).map(({ queryLogUntilMs }) => queryLogUntilMs)) ?? 0;
  const flushedMs = queryLogsCaughtUp(facts) ? subject.untilMs : Math.max(0, newestMs - LONGEST_FLUSH_WAIT_MS);
  const [ledger, arrivals, stated, tablePartitions, ledgerEdges, laterFailures, viewRuns, queuedFiles] =
    await Promise.all([
      ledgerUnfit(facts) ?? (ranges.ok ? readLedger(collection, ranges) : ranges),
      readArrivals(clickhouse, subject.storage, subject, slices, flushedMs),
      collectRemovals(collection, table, { ...subject, sinceMs: Math.max(0, scope.fromMs - 1000) }),
      readPartitions(clickhouse, subject.storage, replicaPathsOf(facts)),
      headless.length > 0 ? readEdges(clickhouse, subject, scope, headless) : observed([], []),
      ranges.ok ? readLaterFailures(collection, ranges.value) : ranges,
      table.fedByView ? readViewRuns(clickhouse, subject) : observed([], []),
      table.distributed ? readQueuedFiles(clickhouse, table.distributed) : observed(0, []),
    ]);
  // Only where the logs speak for records can a copy go unseen.
  const removals = valueOf(ledger)?.anyInsert ? await withCopies(collection, stated, valueOf(arrivals) ?? []) : stated;
  return { ledger, arrivals, removals, tablePartitions, ledgerEdges, laterFailures, viewRuns, queuedFiles };
}

async function readLogState(collection: LedgerCollection): Promise<LogState> {
  const { facts, clickhouse, subject } = collection;
  const logs = await readLogSpans(clickhouse, facts.nodes);
  const started = new Map(valueOf(facts.nodes)?.answered.map(({ name, startedMs }) => [name, startedMs]));
  const histories = (valueOf(logs) ?? []).map((log) => ({ ...log, startedMs: started.get(log.node) }));
  const [parts, awaitsAsync] = await Promise.all([
    readUnloggedParts(clickhouse, subject.storage, subject, replicaPathsOf(facts), histories),
    awaitsAsyncFlush(collection),
  ]);
  return {
    logs,
    unloggedParts: mapObserved(parts, (own) => ({ ...own, mayAwaitFlush: own.mayAwaitFlush || awaitsAsync })),
  };
}

/** Only a reason to wait. An insert that is still not logged afterwards stays untraced. */
async function awaitsAsyncFlush({ clickhouse, recorder, subject }: LedgerCollection): Promise<boolean> {
  if (!(await hasAsyncLog(clickhouse))) return false;
  const unflushed = await countUnflushed(clickhouse, subject);
  recorder.forget(unflushed);
  return (valueOf(unflushed) ?? 0) > 0;
}

/** Polls only the logs' newest rows, at times and in words that let checks share each query. */
async function untilCaughtUp(
  { facts, clickhouse, recorder }: LedgerCollection,
  deadline: number,
  pollMs: number,
): Promise<void> {
  const sinceMs = least((valueOf(facts.nodes)?.answered ?? []).map(({ nowMs }) => nowMs - (nowMs % 60_000)));
  for (;;) {
    await recorder.pause(msUntilBeat(pollMs));
    const logs = await readLogSpans(clickhouse, facts.nodes, sinceMs);
    recorder.forget(logs);
    if (!logs.ok || queryLogsCaughtUp({ ...facts, logs }) || performance.now() >= deadline) return;
  }
}

/** Reads the whole state again when the logs have caught up, or the time is over. */
async function waitForFlush(collection: LedgerCollection, first: LogState, deadline: number): Promise<LogState> {
  const { facts, recorder } = collection;
  let state = first;
  while (awaitsFlush({ ...facts, ...state }) && performance.now() < deadline) {
    await untilCaughtUp(collection, deadline, FLUSH_POLL_MS);
    for (const stale of [state.logs, state.unloggedParts]) recorder.forget(stale);
    state = await readLogState(collection);
  }
  return state;
}

async function readLaterFailures(collection: LedgerCollection, ranges: LedgerRanges): Promise<Observed<Attempt[]>> {
  const { facts, clickhouse, subject } = collection;
  const ends = new Map(valueOf(facts.bounds)?.partitions.map(({ partition, windowEnd }) => [partition, windowEnd]));
  const later = fewSpans(
    ranges.irregular.map((span) => ({ ...span, start: maxOffset(span.start, ends.get(span.partition) ?? span.end) })),
  );
  if (later.length === 0) return observed([], []);
  return listLastFailures(clickhouse, searchIn(ranges, subject, later), "Failed inserts after the window");
}

/** The ledger merges ordinary batches into ranges, so their tokens are fetched only for the ids that were asked about. */
export async function readInsertsOf(collection: TableCollection, records: TopicRecord[]): Promise<Observed<Attempt[]>> {
  const subject = ledgerSubject(collection);
  if (!subject || !collection.facts.ledger.ok) return observed([], []);
  const spans = fewSpans(records.map(({ partition, offset }) => ({ partition, start: offset, end: offset + 1n })));
  const listed = await listAttempts(collection.clickhouse, { subject, touching: spans }, "Inserts of the listed ids");
  return mapObserved(listed, ({ attempts }) => attempts);
}
