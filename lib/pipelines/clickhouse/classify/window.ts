import type { Classified } from "@/lib/core/case";
import type { Decision, Entry } from "@/lib/core/classification";
import { connectorHalted, positionIn } from "@/lib/core/consumer-position";
import type { WindowSpan } from "@/lib/core/window";
import type { Facts } from "@/lib/model/facts";
import { mayBeCompacted } from "@/lib/model/facts/kafka";
import type { PartitionRecords, TopicRecord } from "@/lib/model/facts/records";
import { asksPastTable } from "@/lib/model/facts/route";
import { mayHaveLostRows } from "@/lib/model/facts/table";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { compareOffsets, maxOffset, sizeOf, spanAt, subtract, totalSize } from "@/lib/model/span";
import { DeadLetterIndex } from "../dead-letters/by-record";
import { loggedLifeStartMs } from "../ledger/coverage-gaps";
import { ledgerReaders, type LedgerReader } from "../ledger/reader";
import { Placement } from "../table/placement";
import { earliestAppendMs, RemovalFinder } from "../table/removal-finder";
import { countedEntries, standInFor } from "./plain-records";
import { decide, type Context } from "./record";
import { withReplays } from "./replays";
import {
  matchChange,
  matchRows,
  matchVersions,
  withoutFiltered,
  yieldToDeletes,
  yieldToRivals,
  yieldToStrangers,
  type Candidate,
  type LookupResult,
} from "./row-matching";
import { decideUnread, loggedWindows } from "./unread";

interface PartitionState {
  window: WindowSpan;
  read: PartitionRecords;
  ledger: LedgerReader;
  position: bigint | null;
  candidates: Candidate[];
}

const CLOCK_SKEW_MS = 60_000;
const UNCHECKED: LookupResult = { says: "unchecked" };
const UNSEEN: LookupResult = { says: "unsettled", doubt: "conflict" };
const ANY_ROW = { partitionId: "", eventMs: null, count: 1 };
const FOUND_ONCE: LookupResult = { says: "found", row: ANY_ROW, surplus: 0 };

const makesRow = ({ tombstone, filtered, aborted }: TopicRecord): boolean => !tombstone && !filtered && !aborted;

const lacksBatch = ({ window, candidates }: PartitionState): boolean =>
  candidates.some(
    ({ record, ledger, passed, identity }) =>
      ledger.says === "unwritten" &&
      ledger.attempt === null &&
      passed === true &&
      identity.says === "unchecked" &&
      makesRow(record) &&
      spanAt([window], record.offset) !== null,
  );

const latest = new WeakMap<object, { scope: Scope; facts: Facts; classified: Classified }>();

/** Puts every record of the window in one bucket. Many steps of a run ask, and most have learnt nothing since the last. */
export function classify(scope: Scope, facts: Facts): Classified {
  const last = latest.get(facts.records);
  if (last && isShallowEqual(last.scope, scope) && isShallowEqual(last.facts, facts)) return last.classified;
  latest.delete(facts.records);
  const classified = classifyAnew(scope, facts);
  if (facts.records.ok) latest.set(facts.records, { scope: { ...scope }, facts: { ...facts }, classified });
  return classified;
}

function isShallowEqual<T extends object>(a: T, b: T): boolean {
  for (const key in a) if (a[key] !== b[key]) return false;
  for (const key in b) if (a[key] !== b[key]) return false;
  return true;
}

function classifyAnew(scope: Scope, facts: Facts): Classified {
  const windows = loggedWindows(scope, facts);
  const readerOf = ledgerReaders(facts, scope);
  const states = windows.map((window): PartitionState => {
    const read = valueOf(facts.records)?.partitions.get(window.partition) ?? { read: [], records: [] };
    const ledger = readerOf(window.partition, read);
    const position = positionIn(window.partition, facts);
    const candidates = read.records.map((record) => ({
      record,
      ledger: ledger.outcomeOf(record),
      passed: position === null ? null : record.offset < position,
      identity: UNCHECKED,
    }));
    return { window, read, ledger, position, candidates };
  });

  const placement = Placement.of(scope, valueOf(facts.table));
  const candidates = states.flatMap((state) => state.candidates);
  matchAll(candidates, scope, facts, placement);
  matchTraces(candidates, facts);
  const abortedRowSeen = ({ record, ledger, identity }: Candidate): boolean =>
    record.aborted &&
    !record.tombstone &&
    (identity.says === "found" || (ledger.says === "written" && ledger.everyRecord));
  const readsAborted =
    valueOf(facts.connectorSettings)?.isolation === "read_uncommitted" || candidates.some(abortedRowSeen);
  const removals = new RemovalFinder(facts, placement, states.some(lacksBatch));
  const context: Context = { scope, facts, placement, removals, readsAborted };
  const letters = DeadLetterIndex.of(valueOf(facts.deadLetters));
  const sparse = scope.skips !== undefined || isSparse(states, facts);
  const entries = withReplays(
    states.flatMap((state) => entriesOf(state, letters, sparse, context)),
    scope,
    facts,
  );
  const destinationSeen = valueOf(facts.table)?.exists === true;
  const hops = [...(valueOf(facts.hops)?.hops.values() ?? [])];
  const groups = hops.flatMap((hop) => hop.groups?.differences ?? []);
  const surplus =
    sumOf(hops, (hop) => hop.surplus) +
    sumOf(groups, ({ direction, rows, isAnothers }) => (direction === "over" && !isAnothers ? (rows ?? 1) : 0));
  return {
    windows,
    entries,
    strayRows: strayRowsIn(states) + surplus,
    // Only a record that was read can be followed past the table.
    inexact: asksPastTable(facts.route) && (!facts.hops.ok || !!valueOf(facts.records)?.shortfall),
    lacksRows: groups.some(({ direction }) => direction === "short"),
    destinationSeen,
    halted: connectorHalted(facts) || !!valueOf(facts.consumerErrors)?.length,
  };
}

/** A record that was passed over has a row only through a replay, and a replay is a write that comes after it. */
function rowIsOlder(
  { record, ledger, passed, identity }: Candidate,
  sameId: Candidate[],
  lastArrivalMs: Map<string, number>,
  scope: Scope,
): boolean {
  if (identity.says !== "found" || passed === false || ledger.says !== "unwritten" || ledger.coverageGap) return false;
  // The logs no longer show when its table partition was last written to.
  if (ledger.recalled) return false;
  if (sameId.some((other) => other.record !== record && other.record.digest === record.digest)) return false;
  return (
    (lastArrivalMs.get(identity.row.partitionId) ?? 0) <
    (ledger.attempt?.startedMs ?? earliestAppendMs(record, scope) - CLOCK_SKEW_MS)
  );
}

function matchAll(candidates: Candidate[], scope: Scope, facts: Facts, placement: Placement | null): void {
  const found = valueOf(facts.rows);
  if (!found) return;
  const rules = { collapses: valueOf(facts.table)?.collapses ?? false, placement };
  const lastArrivalMs = new Map(valueOf(facts.arrivals)?.map(({ partitionId, lastMs }) => [partitionId, lastMs]));
  const traces = valueOf(facts.hops)?.traces;
  const mayBeRemoved = mayHaveLostRows(facts.removals);
  // A record that a view keeps from the table has no claim to a row of its id.
  const isKeptOut = (record: TopicRecord): boolean => !!traces?.get(record)?.droppedBy && !traces.get(record)?.table;
  const withId = candidates.filter(({ record }) => record.id !== null && !record.tombstone && !isKeptOut(record));
  for (const candidate of candidates) {
    const { id, undecoded } = candidate.record;
    if (id === null) candidate.identity = { says: "unsettled", doubt: undecoded ? "undecoded" : "id-missing" };
    else if (found.disputed?.has(id)) candidate.identity = { says: "unsettled", doubt: "maybe-removed" };
  }
  for (const [id, all] of groupBy(withId, ({ record }) => record.id ?? "")) {
    const rows = found.byId.get(id);
    if (!rows) continue;
    const same = all.length === 1 ? all : withoutFiltered(all, rows);
    matchRows(same, rows, rules);
    matchVersions(same, rows, found);
    const strangers = found.strangers?.get(id);
    if (strangers !== undefined) yieldToStrangers(same, rows, strangers);
    const rivals = found.unreadTopics ? null : found.rivals?.get(id);
    for (const candidate of same) {
      const fate = traces?.get(candidate.record)?.table;
      if (rivals !== undefined)
        yieldToRivals(candidate, { rivals, rows, records: same.length, fate, mayBeRemoved, placement });
      if (rowIsOlder(candidate, same, lastArrivalMs, scope)) candidate.identity = { says: "absent" };
      if (found.alike?.has(candidate.record)) matchChange(candidate, rows, placement);
      if (found.unlike?.has(candidate.record) && candidate.identity.says === "found")
        candidate.identity = { says: "shared" };
      if (found.outdone?.has(candidate.record) && candidate.identity.says === "shared")
        candidate.identity = { says: "superseded" };
      if (found.outranked?.has(candidate.record) && candidate.ledger.says !== "unwritten")
        candidate.identity = { says: "unsettled", doubt: "outranked" };
      if (found.doubt && candidate.identity.says === "absent") candidate.identity = UNSEEN;
    }
  }
  if (rules.collapses) yieldToDeletes(withId, valueOf(facts.table)?.columns ?? {});
  if (!found.doubt) settleShortBatches(candidates);
}

/** Where no id was looked up, the rows that the route worked out for a record were. */
function matchTraces(candidates: Candidate[], facts: Facts): void {
  const traces = valueOf(facts.hops)?.traces;
  for (const candidate of traces ? candidates : []) {
    const { record, identity } = candidate;
    const { table, unparsed } = traces?.get(record) ?? {};
    // One row of a record that lacks its id is a damaged one. Several are of a message that holds several.
    const isOpen = identity.says === "unchecked" || (record.id === null && (table?.says !== "whole" || table.rows > 1));
    if (!isOpen) continue;
    if (table?.says === "whole") candidate.identity = { says: "found", row: ANY_ROW, surplus: table.surplus };
    else if (table?.says === "lacks" || unparsed) candidate.identity = { says: "absent" };
  }
}

/** Once every row of a short batch has been found, its records with no readable id are the ones that it lacks. */
function settleShortBatches(candidates: Candidate[]): void {
  const makers = candidates.filter(({ ledger, record }) => ledger.says === "short" && makesRow(record));
  for (const [outcome, batch] of groupBy(makers, (candidate) => candidate.ledger)) {
    const open = batch.filter(({ identity }) => identity.says !== "found");
    if (outcome.says !== "short" || open.length !== outcome.missing) continue;
    for (const candidate of open) if (candidate.record.id === null) candidate.identity = { says: "absent" };
  }
}

function isSparse(states: PartitionState[], facts: Facts): boolean {
  const settings = valueOf(facts.connectorSettings);
  const filters = settings !== null && settings.filters.length + settings.opaqueTransforms.length > 0;
  const gappy = ({ read, ledger }: PartitionState): boolean =>
    read.records.length + totalSize([...(read.plain ?? []), ...(read.counted ?? [])]) < totalSize(read.read) ||
    read.records.some((record) => record.tombstone) ||
    ledger.share.attempts.some((attempt) => attempt.partRows > 0 && attempt.partRows < sizeOf(attempt));
  if (settings?.debezium?.deletesMakeRows === false) return true;
  return filters || mayBeCompacted(facts.topicSettings) || !facts.records.ok || states.some(gappy);
}

function entriesOf(state: PartitionState, letters: DeadLetterIndex, sparse: boolean, context: Context): Entry[] {
  const { window, ledger, position } = state;
  const { partition } = window;
  // Spreading them for each of a million records would take seconds.
  const { scope, facts, placement, removals, readsAborted } = context;
  // After the offsets started again, the ledger's highest offset says nothing of where the consumer is.
  const writtenUpTo = valueOf(context.facts.ledger)?.offsetsRestarted
    ? 0n
    : [...ledger.share.written, ...ledger.share.attempts.filter((attempt) => attempt.partRows > 0)].reduce(
        (end, span) => maxOffset(end, span.end),
        0n,
      );
  const { plain = [], counted = [] } = state.read;
  const lastFound = maxOffset(
    state.candidates.findLast(({ identity }) => identity.says === "found")?.record.offset ?? 0n,
    (plain.at(-1)?.end ?? 0n) - 1n,
  );
  const entries: Entry[] = [];
  for (const candidate of state.candidates) {
    const { record } = candidate;
    const { offset } = record;
    if (offset < window.start || offset >= window.end) continue;
    const appendedMs = earliestAppendMs(record, scope);
    const decision = decide({
      record,
      ledger: candidate.ledger,
      passed: candidate.passed,
      identity: candidate.identity,
      scope,
      facts,
      placement,
      removals,
      readsAborted,
      overtaken: writtenUpTo > (candidate.ledger.attempt?.end ?? offset + 1n),
      followed: lastFound > offset,
      letter: letters.find(record, () => record.digest),
      removal: candidate.identity.says === "found" ? null : removals.after(appendedMs, record.eventMs),
      trace: valueOf(facts.hops)?.traces.get(record) ?? null,
      copy: candidate.identity.says === "unchecked" ? removals.copiedAfter(appendedMs, record.eventMs) : null,
    });
    if (!decision) continue;
    // A hundred thousand records can fare just alike.
    const last = entries.at(-1)?.decision;
    const shared = last && isShallowEqual(last, decision) ? last : decision;
    entries.push({ partition, start: offset, end: offset + 1n, record, decision: shared });
  }

  for (const entry of countedEntries(counted, entries)) entries.push(entry);
  const byLedger = new Map<unknown, Decision | null>();
  for (const run of plain) {
    const record = standInFor(partition, run);
    const outcome = ledger.outcomeOf(record);
    // There can be as many runs as gaps, and the logs say one of a few things of them.
    const said = outcome.says === "unwritten" && !outcome.attempt ? outcome.coverageGap : outcome;
    if (!byLedger.has(said)) {
      const candidate = { record, ledger: outcome, passed: position === null ? null : true, identity: FOUND_ONCE };
      const untouched = { overtaken: false, followed: true, letter: null, removal: null, copy: null, trace: null };
      byLedger.set(said, decide({ ...candidate, ...context, ...untouched }));
    }
    const decision = byLedger.get(said);
    if (decision) entries.push({ partition, start: run.start, end: run.end, record: null, plain: run, decision });
  }

  const unread = subtract([window], state.read.read);
  if (unread.length + plain.length + counted.length === 0) return entries;
  const producedSinceMs = Math.max(context.scope.fromMs, loggedLifeStartMs(context.facts) ?? 0);
  const around = {
    ledger,
    position,
    logStart: window.logStart,
    letters: letters.fromPartition(partition),
    held: (valueOf(facts.offsetsHeld) ?? []).filter((span) => span.partition === partition),
    producedSinceMs,
    sparse,
  };
  for (const { span, decision } of unread.flatMap((whole) => decideUnread(whole, around, context))) {
    entries.push({ partition, ...span, record: null, decision });
  }
  return entries.sort((a, b) => compareOffsets(a.start, b.start));
}

/** With no ids to go by, the logs still give counts for whole batches. */
function strayRowsIn(states: PartitionState[]): number {
  let strayRows = 0;
  for (const { window, candidates } of states) {
    const makers = candidates.filter(({ record }) => makesRow(record));
    for (const [outcome, batch] of groupBy(makers, (candidate) => candidate.ledger)) {
      const whollyUnchecked = batch.every(
        ({ record, identity }) =>
          identity.says === "unchecked" && record.offset >= window.start && record.offset < window.end,
      );
      if (whollyUnchecked && outcome.says === "written") strayRows += outcome.strayRows;
    }
  }
  return strayRows;
}
