import { queryLogsCaughtUp } from "@/lib/diagnosis/blind-spots";
import { mayHaveLostItsHead } from "@/lib/diagnosis/window";
import type { Facts, Readings } from "@/lib/model/facts";
import type { Attempt, Ledger } from "@/lib/model/facts/ledger";
import type { TableShape } from "@/lib/model/facts/table";
import { evidenceOf, observed, valueOf, type Observed } from "@/lib/model/observed";
import { intersect, maxOffset, subtract } from "@/lib/model/span";
import {
  fewSpans,
  MOST_ATTEMPTS,
  readAttempts,
  readEdges,
  readRanges,
  readViewRuns,
  type LedgerRanges,
  type LedgerSubject,
  type PartitionSpan,
} from "@/lib/sources/clickhouse/ledger";
import { readArrivals, readLogSpans, readUnloggedParts } from "@/lib/sources/clickhouse/log-coverage";
import { readRemovals } from "@/lib/sources/clickhouse/removals";
import { readPartitions, readQueuedFiles } from "@/lib/sources/clickhouse/table";
import type { TableCollection } from "../collection";
import { offsetsRestarted } from "./collect-restart";

/** Kafka accepts a timestamp up to an hour ahead of its own clock, so a record's insert can be that much older. */
export const CLOCK_SLACK_MS = 3_600_000;
// ClickHouse flushes its logs every 7.5 s by default.
const LONGEST_FLUSH_WAIT_MS = 10_000;
const FLUSH_POLL_MS = 400;
const RECENT_MS = 10 * 60_000;

type LogState = Pick<Facts, "logs" | "unloggedParts">;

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
  const { storage } = subject;

  // How far the logs reach is read before the ledger, or it could promise rows that the ledger came too early for.
  const deadline = performance.now() + LONGEST_FLUSH_WAIT_MS;
  let state = await readLogState(collection, subject);
  let ranges = toDate || facts.nowMs - scope.toMs < RECENT_MS ? null : await readRanges(clickhouse, subject);
  if (!ranges || (ranges.ok && !coversWindow(ranges.value, facts))) {
    while (awaitsFlush({ ...facts, ...state }) && performance.now() < deadline) {
      await recorder.pause(FLUSH_POLL_MS);
      for (const stale of [state.logs, state.unloggedParts, ranges]) if (stale) recorder.forget(stale);
      ranges = null;
      state = await readLogState(collection, subject);
    }
  }
  ranges ??= await readRanges(clickhouse, subject);

  const headless = (valueOf(facts.bounds)?.partitions ?? [])
    .filter(mayHaveLostItsHead)
    .map(({ partition }) => partition);
  const [ledger, arrivals, removals, tablePartitions, ledgerEdges, laterFailures, viaOthers] = await Promise.all([
    ranges.ok ? readLedger(collection, subject, ranges) : ranges,
    readArrivals(clickhouse, storage, subject),
    readRemovals(clickhouse, table.value, { ...subject, sinceMs: Math.max(0, scope.fromMs - 1000) }),
    readPartitions(clickhouse, storage),
    headless.length > 0 ? readEdges(clickhouse, subject, scope, headless) : observed([], []),
    ranges.ok ? readLaterFailures(collection, subject, ranges.value) : ranges,
    readDetours(collection, table.value, subject),
  ]);
  return { ...state, ledger, arrivals, removals, tablePartitions, ledgerEdges, laterFailures, ...viaOthers };
}

async function readLogState({ facts, clickhouse }: TableCollection, subject: LedgerSubject): Promise<LogState> {
  const names = (valueOf(facts.nodes)?.answered ?? []).map((node) => node.name);
  const [logs, unloggedParts] = await Promise.all([
    readLogSpans(clickhouse, names),
    readUnloggedParts(clickhouse, subject.storage, subject),
  ]);
  return { logs, unloggedParts };
}

function awaitsFlush(facts: Facts): boolean {
  return facts.logs.ok && (!queryLogsCaughtUp(facts) || valueOf(facts.unloggedParts)?.mayAwaitFlush === true);
}

/** The window's offsets, from 0 where its start has been deleted and only the ledger can place it. */
function spansOfInterest(facts: Facts): PartitionSpan[] {
  return (valueOf(facts.bounds)?.partitions ?? []).map((bounds) => ({
    partition: bounds.partition,
    start: mayHaveLostItsHead(bounds) ? 0n : bounds.windowStart,
    end: bounds.windowEnd,
  }));
}

const within = <T extends PartitionSpan>(spans: T[], partition: number): T[] =>
  spans.filter((span) => span.partition === partition);

function coversWindow({ written }: LedgerRanges, facts: Facts): boolean {
  return (
    facts.bounds.ok &&
    spansOfInterest(facts).every((span) => subtract([span], within(written, span.partition)).length === 0)
  );
}

async function readLedger(
  collection: TableCollection,
  subject: LedgerSubject,
  ranges: Extract<Observed<LedgerRanges>, { ok: true }>,
): Promise<Observed<Ledger>> {
  const { facts, clickhouse } = collection;
  const logged = [...ranges.value.written, ...ranges.value.irregular];
  // query_log leaves out a setting that is at its default, and newer servers default to asynchronous inserts.
  const allAsync = valueOf(facts.connectorSettings)?.insertsAsync ?? false;
  const { written, irregular } = allAsync ? { written: [], irregular: logged } : ranges.value;
  const restarted = await offsetsRestarted(facts.bounds, logged, collection.topic, collection.scope);
  if (!restarted.ok) return { ...restarted, evidence: evidenceOf(restarted, ranges) };
  const suspect = restarted.value ? logged : [...irregular, ...written.filter((range) => range.times > 1)];
  const inWindow = spansOfInterest(facts).flatMap((window) =>
    intersect([window], within(suspect, window.partition)).map((span) => ({ ...span, partition: window.partition })),
  );
  const doubtful = fewSpans(facts.bounds.ok ? inWindow : suspect);
  const attempts =
    doubtful.length > 0 ? await readAttempts(clickhouse, subject, "Irregular inserts", doubtful) : observed([], []);
  const evidence = evidenceOf(restarted, ranges, attempts);
  if (!attempts.ok) return { ...attempts, evidence };
  const ledger: Ledger = {
    sinceMs: subject.sinceMs,
    untilMs: subject.untilMs,
    written,
    anyInsert: logged.length > 0,
    doubtful,
    attempts: allAsync ? attempts.value.map((attempt) => ({ ...attempt, async: true })) : attempts.value,
    attemptsComplete: attempts.value.length < MOST_ATTEMPTS,
    offsetsRestarted: restarted.value,
  };
  return observed(ledger, evidence);
}

async function readLaterFailures(
  { facts, clickhouse }: TableCollection,
  subject: LedgerSubject,
  { irregular }: LedgerRanges,
): Promise<Observed<Attempt[]>> {
  const ends = new Map(valueOf(facts.bounds)?.partitions.map(({ partition, windowEnd }) => [partition, windowEnd]));
  const later = fewSpans(
    irregular.map((span) => ({ ...span, start: maxOffset(span.start, ends.get(span.partition) ?? span.end) })),
  );
  if (later.length === 0) return observed([], []);
  return readAttempts(clickhouse, subject, "Failed inserts after the window", later, "last failures");
}

/** What happened between the table that takes the inserts and the one that holds the rows. */
async function readDetours(
  { clickhouse }: TableCollection,
  table: TableShape,
  subject: LedgerSubject,
): Promise<Pick<Facts, "viewRuns" | "queuedFiles">> {
  return {
    viewRuns: table.fedByView ? await readViewRuns(clickhouse, subject) : observed([], []),
    queuedFiles: table.distributed ? await readQueuedFiles(clickhouse, table.distributed) : observed(0, []),
  };
}
