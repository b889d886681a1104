import { mayHaveLostItsHead } from "@/lib/core/window";
import type { Facts, Readings } from "@/lib/model/facts";
import type { Attempt, Ledger } from "@/lib/model/facts/ledger";
import type { TopicRecord } from "@/lib/model/facts/records";
import type { TableShape } from "@/lib/model/facts/table";
import { greatest, least } from "@/lib/model/grouping";
import { evidenceOf, mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset } from "@/lib/model/span";
import { readArrivals } from "../client/arrivals";
import { countUnflushed, hasAsyncLog } from "../client/async-inserts";
import { listAttempts, listLastFailures } from "../client/attempts";
import type { LedgerSubject } from "../client/insert-rows";
import { readEdges, readRanges, readViewRuns, searchIn, type LedgerRanges } from "../client/ledger";
import { readLogSpans, readUnloggedParts } from "../client/log-coverage";
import type { TableCollection } from "../client/session";
import { readPartitions, readQueuedFiles } from "../client/table";
import { clipped, fewSpans, spansOfInterest } from "../partition-spans";
import { collectRemovals, withAttachedParts } from "../table/collect-removals";
import { replicaPathsOf } from "../table/replicas";
import { traceAsyncInserts } from "./collect-async";
import { awaitsFlush, coversWindow, isAtRest, lacksRows, seemsAtRest } from "./collect-flush";
import { insertsPredatingTopic, loggedPastEnd } from "./collect-restart";
import { lacksNoBatch, offsetsBeforeSearch } from "./collect-unlogged";
import { ledgerUnfit, queryLogsCaughtUp } from "./coverage-gaps";

/** Kafka accepts a timestamp up to an hour ahead of its own clock, so a record's insert can be that much older. */
export const CLOCK_SLACK_MS = 3_600_000;
// ClickHouse flushes its logs every 7.5 s by default.
const LONGEST_FLUSH_WAIT_MS = 10_000;
const FLUSH_POLL_MS = 400;
/** A window that ended longer ago than this is past, and may need no flush. */
export const RECENT_MS: number = 10 * 60_000;

type LogState = Pick<Facts, "logs" | "unloggedParts">;
type ViewsAndQueue = Pick<Facts, "viewRuns" | "queuedFiles">;
type InsertReadings = ViewsAndQueue &
  Pick<Facts, "ledger" | "arrivals" | "removals" | "tablePartitions" | "ledgerEdges" | "laterFailures">;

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

  // How far the logs reach is read before the ledger, or it could promise rows that the ledger came too early for.
  const state = await readLogState(collection, subject);
  const known = { ...facts, ...state };
  const flushed = !awaitsFlush(known);
  const isPast = !toDate && facts.nowMs - scope.toMs >= RECENT_MS;
  let early: Observed<LedgerRanges> | null = null;
  let replaced: Observed<unknown>[] = [];
  if (flushed || isPast) {
    early = await readRanges(clickhouse, subject);
    if (flushed || !early.ok)
      return { ...state, ...(await readInsertFacts({ ...collection, facts: known }, table.value, subject, early)) };
    const covered = coversWindow(known, early.value);
    const { written, irregular } = early.value;
    const byIds = scope.connector === null && scope.identity !== null && written.length + irregular.length === 0;
    if (covered || seemsAtRest(known, early.value, byIds)) {
      const read = await readInsertFacts({ ...collection, facts: known }, table.value, subject, early);
      if (covered && !lacksRows({ ...known, ...read })) return { ...state, ...read };
      if (isAtRest({ ...known, ...read }, byIds)) {
        return { ...state, ...read, ledger: mapObserved(read.ledger, (ledger) => ({ ...ledger, atRest: true })) };
      }
      replaced = Object.values(read);
    }
  }

  const later = await waitForFlush(collection, subject, state);
  const ranges = await readRanges(clickhouse, subject, undefined, early?.ok ? early.value : undefined);
  const stale = evidenceOf(...replaced, ...(early ? [early] : [])).filter((id) => !ranges.evidence.includes(id));
  recorder.forget(observed(null, stale));
  const waited = { ...collection, facts: { ...facts, ...later } };
  return { ...later, ...(await readInsertFacts(waited, table.value, subject, ranges)) };
}

/** Everything else that the logs and the table say of the inserts. */
async function readInsertFacts(
  collection: TableCollection,
  table: TableShape,
  subject: LedgerSubject,
  ranges: Observed<LedgerRanges>,
): Promise<InsertReadings> {
  const { scope, facts, clickhouse } = collection;
  const headless = (valueOf(facts.bounds)?.partitions ?? [])
    .filter(mayHaveLostItsHead)
    .map(({ partition }) => partition);
  const slices = valueOf(ranges)?.slices.map(({ value }) => value);
  const [ledger, arrivals, stated, tablePartitions, ledgerEdges, laterFailures, viaOthers] = await Promise.all([
    ledgerUnfit(facts) ?? (ranges.ok ? readLedger(collection, table, subject, ranges) : ranges),
    readArrivals(clickhouse, subject.storage, subject, slices),
    collectRemovals(collection, table, { ...subject, sinceMs: Math.max(0, scope.fromMs - 1000) }),
    readPartitions(clickhouse, subject.storage, replicaPathsOf(facts)),
    headless.length > 0 ? readEdges(clickhouse, subject, scope, headless) : observed([], []),
    ranges.ok ? readLaterFailures(collection, subject, ranges.value) : ranges,
    readViewsAndQueue(collection, table, subject),
  ]);
  // Only where the logs speak for records, and do not explain every part, can an attached one go unseen.
  const mayHide = valueOf(ledger)?.anyInsert && valueOf(arrivals)?.some((one) => one.lastUnexplainedMs !== null);
  const removals = mayHide ? await withAttachedParts(collection, subject, stated) : stated;
  return { ledger, arrivals, removals, tablePartitions, ledgerEdges, laterFailures, ...viaOthers };
}

const nodeNames = ({ nodes }: Facts): string[] => (valueOf(nodes)?.answered ?? []).map((node) => node.name);

async function readLogState(collection: TableCollection, subject: LedgerSubject): Promise<LogState> {
  const { facts, clickhouse } = collection;
  const logs = await readLogSpans(clickhouse, nodeNames(facts));
  const [parts, awaitsAsync] = await Promise.all([
    readUnloggedParts(clickhouse, subject.storage, subject, replicaPathsOf(facts)),
    awaitsAsyncFlush(collection, subject),
  ]);
  return {
    logs,
    unloggedParts: mapObserved(parts, (own) => ({ ...own, mayAwaitFlush: own.mayAwaitFlush || awaitsAsync })),
  };
}

/** Only a reason to wait. An insert that is still not logged afterwards stays untraced. */
async function awaitsAsyncFlush({ clickhouse, recorder }: TableCollection, subject: LedgerSubject): Promise<boolean> {
  if (!(await hasAsyncLog(clickhouse))) return false;
  const unflushed = await countUnflushed(clickhouse, subject);
  recorder.forget(unflushed);
  return (valueOf(unflushed) ?? 0) > 0;
}

/** Polls only the logs' newest rows, and reads the whole state again when those have caught up or the time is over. */
async function waitForFlush(collection: TableCollection, subject: LedgerSubject, first: LogState): Promise<LogState> {
  const { facts, clickhouse, recorder } = collection;
  const deadline = performance.now() + LONGEST_FLUSH_WAIT_MS;
  const sinceMs = least((valueOf(facts.nodes)?.answered ?? []).map(({ nowMs }) => nowMs));
  let state = first;
  while (awaitsFlush({ ...facts, ...state }) && performance.now() < deadline) {
    let newest: LogState["logs"];
    do {
      await recorder.pause(FLUSH_POLL_MS);
      newest = await readLogSpans(clickhouse, nodeNames(facts), sinceMs);
      recorder.forget(newest);
    } while (newest.ok && !queryLogsCaughtUp({ ...facts, logs: newest }) && performance.now() < deadline);
    for (const stale of [state.logs, state.unloggedParts]) recorder.forget(stale);
    state = await readLogState(collection, subject);
  }
  return state;
}

async function readLedger(
  collection: TableCollection,
  table: TableShape,
  subject: LedgerSubject,
  ranges: Extract<Observed<LedgerRanges>, { ok: true }>,
): Promise<Observed<Ledger>> {
  const { facts, clickhouse } = collection;
  const { written, irregular } = ranges.value;
  const logged = [...written, ...irregular];
  const pastEnd = await loggedPastEnd(facts.bounds, logged, collection.topic, collection.scope);
  if (!pastEnd.ok) return { ...pastEnd, evidence: evidenceOf(pastEnd, ranges) };
  const restarted = pastEnd.value.length > 0;
  const earlier = restarted
    ? await listAttempts(clickhouse, searchIn(ranges.value, subject, pastEnd.value), "Inserts past the end")
    : observed<{ attempts: Attempt[] }>({ attempts: [] }, []);
  const restartedAfterMs = greatest((valueOf(earlier)?.attempts ?? []).map(({ startedMs }) => startedMs));
  const predating = logged.length > 0 ? await insertsPredatingTopic(collection, subject) : observed([], []);
  if (!predating.ok) return { ...predating, evidence: evidenceOf(predating, ranges) };
  const repeated = written.filter((range) => range.times > 1);
  const suspect = restarted ? logged : [...irregular, ...repeated, ...predating.value];
  const doubtful = fewSpans(facts.bounds.ok ? clipped(spansOfInterest(facts), suspect) : suspect);
  const listed =
    doubtful.length > 0
      ? await listAttempts(clickhouse, searchIn(ranges.value, subject, doubtful), "Irregular inserts")
      : observed({ attempts: [], complete: true }, []);
  const evidence = evidenceOf(pastEnd, predating, ranges, listed, earlier);
  if (!listed.ok) return { ...listed, evidence };
  const { complete } = listed.value;
  const traced = await traceAsyncInserts(collection, table, subject, listed.value.attempts);
  const unsearched = await offsetsBeforeSearch(collection, table, subject, logged);
  const ledger: Ledger = {
    sinceMs: subject.sinceMs,
    untilMs: subject.untilMs,
    // After a restart only its own insert says whether a range is of these records or of older ones.
    written: (restarted || predating.value.length > 0) && !complete ? [] : written,
    anyInsert: logged.length > 0,
    doubtful,
    attempts: traced.attempts,
    attemptsComplete: complete,
    offsetsRestarted: restarted,
    ...(restartedAfterMs !== null && { restartedAfterMs }),
    ...(predating.value.length > 0 && { predating: predating.value }),
    ...(unsearched.spans.length > 0 && { unsearched: unsearched.spans }),
    ...(lacksNoBatch(facts, logged) && { unbroken: true }),
  };
  return observed(ledger, [...evidence, ...traced.evidence, ...unsearched.evidence]);
}

async function readLaterFailures(
  { facts, clickhouse }: TableCollection,
  subject: LedgerSubject,
  ranges: LedgerRanges,
): Promise<Observed<Attempt[]>> {
  const ends = new Map(valueOf(facts.bounds)?.partitions.map(({ partition, windowEnd }) => [partition, windowEnd]));
  const later = fewSpans(
    ranges.irregular.map((span) => ({ ...span, start: maxOffset(span.start, ends.get(span.partition) ?? span.end) })),
  );
  if (later.length === 0) return observed([], []);
  return listLastFailures(clickhouse, searchIn(ranges, subject, later), "Failed inserts after the window");
}

/** What happened between the table that takes the inserts and the one that holds the rows. */
async function readViewsAndQueue(
  { clickhouse }: TableCollection,
  table: TableShape,
  subject: LedgerSubject,
): Promise<ViewsAndQueue> {
  return {
    viewRuns: table.fedByView ? await readViewRuns(clickhouse, subject) : observed([], []),
    queuedFiles: table.distributed ? await readQueuedFiles(clickhouse, table.distributed) : observed(0, []),
  };
}

/** The ledger merges ordinary batches into ranges, so their tokens are fetched only for the ids that were asked about. */
export async function readInsertsOf(collection: TableCollection, records: TopicRecord[]): Promise<Observed<Attempt[]>> {
  const subject = ledgerSubject(collection);
  if (!subject || !collection.facts.ledger.ok || records.length === 0) return observed([], []);
  const spans = fewSpans(records.map(({ partition, offset }) => ({ partition, start: offset, end: offset + 1n })));
  const listed = await listAttempts(collection.clickhouse, { subject, touching: spans }, "Inserts of the listed ids");
  return mapObserved(listed, ({ attempts }) => attempts);
}
