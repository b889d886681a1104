import type { Tally } from "@/lib/core/case";
import type { Entry } from "@/lib/core/classification";
import { connectorHalted, positionIn } from "@/lib/core/consumer-position";
import type { WindowSpan } from "@/lib/core/window";
import type { Facts } from "@/lib/model/facts";
import type { PartitionRecords, TopicRecord } from "@/lib/model/facts/records";
import { groupBy } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { compareOffsets, maxOffset, sizeOf, subtract, totalSize } from "@/lib/model/span";
import { DeadLetterIndex } from "../dead-letters/by-record";
import { loggedLifeStartMs } from "../ledger/coverage-gaps";
import { ledgerReaders, type LedgerReader } from "../ledger/reader";
import { Placement } from "../table/placement";
import { earliestAppendMs, RemovalFinder } from "../table/removal-finder";
import { loggedWindows } from "./deleted-head";
import type { Bench } from "./doubts";
import { standInFor } from "./plain-records";
import { ruleOn } from "./record";
import { withReplays } from "./replays";
import {
  matchChange,
  matchRows,
  matchVersions,
  withoutFiltered,
  yieldToDeletes,
  yieldToStrangers,
  type Claimant,
  type IdentityWord,
} from "./row-matching";
import { ruleOnUnread } from "./unread";

interface Lane {
  window: WindowSpan;
  read: PartitionRecords;
  ledger: LedgerReader;
  position: bigint | null;
  claimants: Claimant[];
}

const CLOCK_SKEW_MS = 60_000;
const UNCHECKED: IdentityWord = { says: "unchecked" };
const UNSEEN: IdentityWord = { says: "unsettled", doubt: "conflict" };
const FOUND_ONCE: IdentityWord = { says: "found", row: { partitionId: "", eventMs: null, count: 1 }, surplus: 0 };

const makesRow = ({ tombstone, filtered, aborted }: TopicRecord): boolean => !tombstone && !filtered && !aborted;

/** Puts every record of the window in one bucket. */
export function tally(scope: Scope, facts: Facts): Tally {
  const windows = loggedWindows(scope, facts);
  const readerOf = ledgerReaders(facts, scope);
  const lanes = windows.map((window): Lane => {
    const read = valueOf(facts.records)?.partitions.get(window.partition) ?? { read: [], records: [] };
    const ledger = readerOf(window.partition, read);
    const position = positionIn(window.partition, facts);
    const claimants = read.records.map((record) => ({
      record,
      ledger: ledger.wordOn(record),
      passed: position === null ? null : record.offset < position,
      identity: UNCHECKED,
    }));
    return { window, read, ledger, position, claimants };
  });

  const placement = Placement.of(scope, valueOf(facts.table));
  const claimants = lanes.flatMap((lane) => lane.claimants);
  matchAll(claimants, scope, facts, placement);
  const abortedRowSeen = ({ record, ledger, identity }: Claimant): boolean =>
    record.aborted &&
    !record.tombstone &&
    (identity.says === "found" || (ledger.says === "written" && ledger.everyRecord));
  const readsAborted =
    valueOf(facts.connectorSettings)?.isolation === "read_uncommitted" || claimants.some(abortedRowSeen);
  const bench: Bench = { scope, facts, placement, removals: new RemovalFinder(facts, placement), readsAborted };
  const letters = new DeadLetterIndex(valueOf(facts.deadLetters));
  const sparse = scope.skips !== undefined || isSparse(lanes, facts);
  const entries = withReplays(
    lanes.flatMap((lane) => entriesOf(lane, letters, sparse, bench)),
    scope,
    facts,
  );
  const destinationSeen = valueOf(facts.table)?.exists === true;
  return { windows, entries, strayRows: strayRowsIn(lanes), destinationSeen, halted: connectorHalted(facts) };
}

/** A record that was passed over has a row only through a replay, and a replay is a write that comes after it. */
function rowIsOlder(
  { record, ledger, passed, identity }: Claimant,
  sameId: Claimant[],
  lastArrivalMs: Map<string, number>,
  scope: Scope,
): boolean {
  if (identity.says !== "found" || passed === false || ledger.says !== "unwritten" || ledger.blind) return false;
  // The logs no longer show when its table partition was last written to.
  if (ledger.recalled) return false;
  if (sameId.some((other) => other.record !== record && other.record.digest === record.digest)) return false;
  return (
    (lastArrivalMs.get(identity.row.partitionId) ?? 0) <
    (ledger.attempt?.startedMs ?? earliestAppendMs(record, scope) - CLOCK_SKEW_MS)
  );
}

function matchAll(claimants: Claimant[], scope: Scope, facts: Facts, placement: Placement | null): void {
  const found = valueOf(facts.rows);
  if (!found) return;
  const rules = { collapses: valueOf(facts.table)?.collapses ?? false, placement };
  const lastArrivalMs = new Map(valueOf(facts.arrivals)?.map(({ partitionId, lastMs }) => [partitionId, lastMs]));
  const withId = claimants.filter(({ record }) => record.id !== null && !record.tombstone);
  for (const claimant of claimants) {
    const { id, undecoded } = claimant.record;
    if (id === null) claimant.identity = { says: "unsettled", doubt: undecoded ? "undecoded" : "id-missing" };
    else if (found.disputed?.has(id)) claimant.identity = { says: "unsettled", doubt: "maybe-removed" };
  }
  for (const [id, all] of groupBy(withId, ({ record }) => record.id ?? "")) {
    const rows = found.byId.get(id);
    if (!rows) continue;
    const same = all.length === 1 ? all : withoutFiltered(all, rows);
    matchRows(same, rows, rules);
    matchVersions(same, rows, found);
    const strangers = found.strangers?.get(id);
    if (strangers !== undefined) yieldToStrangers(same, rows, strangers);
    for (const claimant of same) {
      if (rowIsOlder(claimant, same, lastArrivalMs, scope)) claimant.identity = { says: "absent" };
      if (found.alike?.has(claimant.record)) matchChange(claimant, rows, placement);
      if (found.unlike?.has(claimant.record) && claimant.identity.says === "found")
        claimant.identity = { says: "shared" };
      if (found.outranked?.has(claimant.record) && claimant.ledger.says !== "unwritten")
        claimant.identity = { says: "unsettled", doubt: "outranked" };
      if (found.doubt && claimant.identity.says === "absent") claimant.identity = UNSEEN;
    }
  }
  if (rules.collapses) yieldToDeletes(withId, valueOf(facts.table)?.columns ?? {});
  if (!found.doubt) settleShortBatches(claimants);
}

/** Once every row of a short batch has been found, its records with no readable id are the ones that it lacks. */
function settleShortBatches(claimants: Claimant[]): void {
  const makers = claimants.filter(({ ledger, record }) => ledger.says === "short" && makesRow(record));
  for (const [word, batch] of groupBy(makers, (claimant) => claimant.ledger)) {
    const open = batch.filter(({ identity }) => identity.says !== "found");
    if (word.says !== "short" || open.length !== word.missing) continue;
    for (const claimant of open) if (claimant.record.id === null) claimant.identity = { says: "absent" };
  }
}

function isSparse(lanes: Lane[], facts: Facts): boolean {
  const settings = valueOf(facts.connectorSettings);
  const filters = settings !== null && settings.filters.length + settings.opaqueTransforms.length > 0;
  const gappy = ({ read, ledger }: Lane): boolean =>
    read.records.length + totalSize(read.plain ?? []) < totalSize(read.read) ||
    read.records.some((record) => record.tombstone) ||
    ledger.attempts.some((attempt) => attempt.partRows > 0 && attempt.partRows < sizeOf(attempt));
  if (settings?.debezium?.deletesMakeRows === false) return true;
  return filters || valueOf(facts.topicSettings)?.compacted !== false || !facts.records.ok || lanes.some(gappy);
}

function entriesOf(lane: Lane, letters: DeadLetterIndex, sparse: boolean, bench: Bench): Entry[] {
  const { window, ledger, position } = lane;
  const { partition } = window;
  // Spreading them for each of a million records would take seconds.
  const { scope, facts, placement, removals, readsAborted } = bench;
  // After the offsets started again, the ledger's highest offset says nothing of where the consumer is.
  const writtenUpTo = valueOf(bench.facts.ledger)?.offsetsRestarted
    ? 0n
    : [...ledger.written, ...ledger.attempts.filter((attempt) => attempt.partRows > 0)].reduce(
        (end, span) => maxOffset(end, span.end),
        0n,
      );
  const { plain = [] } = lane.read;
  const lastFound = maxOffset(
    lane.claimants.findLast(({ identity }) => identity.says === "found")?.record.offset ?? 0n,
    (plain.at(-1)?.end ?? 0n) - 1n,
  );
  const entries: Entry[] = [];
  for (const claimant of lane.claimants) {
    const { record } = claimant;
    const { offset } = record;
    if (offset < window.start || offset >= window.end) continue;
    const appendedMs = earliestAppendMs(record, scope);
    const ruling = ruleOn({
      record,
      ledger: claimant.ledger,
      passed: claimant.passed,
      identity: claimant.identity,
      scope,
      facts,
      placement,
      removals,
      readsAborted,
      overtaken: writtenUpTo > (claimant.ledger.attempt?.end ?? offset + 1n),
      followed: lastFound > offset,
      letter: letters.of(record, () => record.digest),
      removal: claimant.identity.says === "found" ? null : removals.after(appendedMs, record.eventMs),
      copy: claimant.identity.says === "unchecked" ? removals.copiedAfter(appendedMs, record.eventMs) : null,
    });
    if (ruling) entries.push({ partition, start: offset, end: offset + 1n, record, ruling });
  }

  for (const run of plain) {
    const record = standInFor(partition, run);
    const claimant = {
      record,
      ledger: ledger.wordOn(record),
      passed: position === null ? null : true,
      identity: FOUND_ONCE,
    };
    const untouched = { overtaken: false, followed: true, letter: null, removal: null, copy: null };
    const ruling = ruleOn({ ...claimant, ...bench, ...untouched });
    if (ruling) entries.push({ partition, start: run.start, end: run.end, record: null, plain: run, ruling });
  }

  const unread = subtract([window], lane.read.read);
  if (unread.length === 0 && plain.length === 0) return entries;
  const producedSinceMs = Math.max(bench.scope.fromMs, loggedLifeStartMs(bench.facts) ?? 0);
  const context = {
    ledger,
    position,
    logStart: window.logStart,
    letters: letters.fromPartition(partition),
    producedSinceMs,
    sparse,
  };
  for (const { span, ruling } of unread.flatMap((whole) => ruleOnUnread(whole, context, bench))) {
    entries.push({ partition, ...span, record: null, ruling });
  }
  return entries.sort((a, b) => compareOffsets(a.start, b.start));
}

/** With no ids to go by, the logs still give counts for whole batches. */
function strayRowsIn(lanes: Lane[]): number {
  let strayRows = 0;
  for (const { window, claimants } of lanes) {
    const makers = claimants.filter(({ record }) => makesRow(record));
    for (const [word, batch] of groupBy(makers, (claimant) => claimant.ledger)) {
      const whollyUnchecked = batch.every(
        ({ record, identity }) =>
          identity.says === "unchecked" && record.offset >= window.start && record.offset < window.end,
      );
      if (whollyUnchecked && word.says === "written") strayRows += word.strayRows;
    }
  }
  return strayRows;
}
