import type { ReasonIn } from "@/lib/core/reasons";
import { withoutRepeats } from "@/lib/core/repeats";
import type { Rival, RowsFound, SinkRows, TopicRecord } from "@/lib/model/facts/records";
import type { Trace } from "@/lib/model/facts/route";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { isDelivered, type BatchOutcome } from "../ledger/batch-outcome";
import { looksLikeZoneShift, type Placement } from "../table/placement";

/** What the table itself says of a record. */
export type LookupResult =
  | { says: "found"; row: SinkRows; surplus: number }
  | { says: "absent" }
  /** A later version stands in its place. */
  | { says: "superseded" }
  /** A row has its id, but may be another record's. */
  | { says: "shared" }
  /** It was to be looked up, and that settled nothing. `doubt` stands against whatever the logs say for it. */
  | { says: "unsettled"; doubt: ReasonIn<"unknown"> }
  /** Nothing was asked, so the logs speak alone. */
  | { says: "unchecked" };

export interface Candidate {
  record: TopicRecord;
  ledger: BatchOutcome;
  /** Whether the consumer has committed past it. Null where its position is unknown. */
  passed: boolean | null;
  identity: LookupResult;
}

interface MatchingRules {
  collapses: boolean;
  placement: Placement | null;
}

const ABSENT: LookupResult = { says: "absent" };
const SHARED: LookupResult = { says: "shared" };
const SEVERAL_ROWS: LookupResult = { says: "unsettled", doubt: "several-rows" };
const SUPERSEDED: LookupResult = { says: "superseded" };

const delivered = ({ ledger }: Candidate): boolean => isDelivered(ledger);
const hasTimeOf = ({ record }: Candidate, { eventMs }: SinkRows): boolean =>
  record.eventMs !== null && eventMs !== null && Math.abs(record.eventMs - eventMs) < 1000;
/** The logs have nothing against its having been written. */
const plausible = (candidate: Candidate): boolean =>
  delivered(candidate) ||
  (candidate.passed !== false &&
    candidate.ledger.says === "unwritten" &&
    candidate.ledger.coverageGap !== null &&
    candidate.ledger.attempt?.ending !== "failed");

/** A record that is meant to make no row has a claim only to one that no other record needs. */
export function withoutFiltered(all: Candidate[], rows: SinkRows[]): Candidate[] {
  const meant = all.filter(({ record }) => !record.filtered);
  return sumOf(rows, ({ count }) => count) > meant.length ? all : meant;
}

/**
 * Shares the rows of one id out among the records that carry it, and sets each one's `identity`. There is more than
 * one where a record was replayed or produced twice, or where the id names a thing that has several versions.
 */
export function matchRows(all: Candidate[], rows: SinkRows[], rules: MatchingRules): void {
  for (const candidate of all) candidate.identity = ABSENT;
  const spareRows = sumOf(rows, (row) => row.count) > all.filter(({ record }) => !record.aborted).length;
  // An aborted record and its retry share an id. The row is the retry's, unless there is one for each.
  const candidates = all
    .filter(({ record, ledger }) => !record.aborted || (ledger.says === "written" ? ledger.everyRecord : spareRows))
    .sort((a, b) => a.record.timestampMs - b.record.timestampMs);
  const { placement } = rules;
  if (rows.length === 0 || candidates.length === 0) return;
  if (
    !placement ||
    candidates.some(({ record }) => record.eventMs === null) ||
    rows.some((row) => row.eventMs === null)
  ) {
    share(candidates, rows, rules.collapses, false);
    return;
  }

  const rowTimeOf = ({ record }: Candidate): number | null =>
    rows.find((row) => placement.sameTime(record.eventMs ?? 0, row.eventMs ?? 0))?.eventMs ?? null;
  const byTime = groupBy(candidates, rowTimeOf);
  for (const [eventMs, own] of byTime) {
    if (eventMs === null)
      shareOtherTimes(
        own,
        rows.filter((row) => !byTime.has(row.eventMs)),
        rows,
        rules.collapses,
      );
    else
      share(
        own,
        rows.filter((row) => row.eventMs === eventMs),
        rules.collapses,
        true,
      );
  }
}

/** A version stands in for the earlier ones only if the row has its values. Those after it are not shown to have arrived. */
export function matchVersions(all: Candidate[], rows: SinkRows[], { versions, unlike }: RowsFound): void {
  const inOrder = all.toSorted((a, b) => a.record.timestampMs - b.record.timestampMs);
  const owner = inOrder.findLast(({ identity }) => identity.says === "found");
  const [row] = rows;
  if (!row || !owner || !versions?.has(owner.record) || !unlike?.has(owner.record)) return;
  const kept = inOrder.findLastIndex(({ record }) => versions.has(record) && !unlike.has(record));
  for (const [index, candidate] of inOrder.entries()) {
    if (delivered(candidate)) continue;
    if (index > kept) candidate.identity = SHARED;
    else if (index === kept && candidate.identity.says === "superseded")
      candidate.identity = { says: "found", row, surplus: 0 };
  }
}

/**
 * `strangers` is how many of the id's rows, at least, have the values of none of its records. Such a row is no copy. One
 * with a record's values under another event time may be.
 */
export function yieldToStrangers(all: Candidate[], rows: SinkRows[], strangers: number): void {
  const spare = sumOf(rows, ({ count }) => count) - all.length;
  const counted = sumOf(all, ({ identity }) => (identity.says === "found" ? identity.surplus : 0));
  if (spare <= 0 || (strangers === 0 && counted >= spare)) return;
  for (const candidate of all) {
    if (candidate.identity.says !== "found") continue;
    candidate.identity = strangers >= spare ? { ...candidate.identity, surplus: 0 } : SEVERAL_ROWS;
  }
}

/** What else is known of an id that records of another topic have too. */
interface Contest {
  /** Null where they could not be read. */
  rivals: Rival[] | null;
  rows: SinkRows[];
  /** How many of this topic's records have the id. */
  records: number;
  /** What the route found of the very row that the record should make. */
  fate: Trace["table"] | undefined;
  mayBeRemoved: boolean;
  placement: Placement | null;
}

/** A row with an id and a time that another topic's record has too is this one's only on more evidence, and is no copy. */
export function yieldToRivals(candidate: Candidate, { rows, fate, placement, ...contest }: Contest): void {
  const { record, ledger, identity } = candidate;
  const isThen = ({ eventMs }: Pick<Rival, "eventMs">): boolean =>
    !placement || eventMs === null || record.eventMs === null || placement.sameTime(record.eventMs, eventMs);
  const rivals = contest.rivals?.filter(isThen);
  if (identity.says !== "found" || rivals?.length === 0) return;
  const isLogged = delivered(candidate) && !contest.mayBeRemoved;
  const rewrites = ledger.says === "written" ? ledger.times - 1 : 0;
  if (!rivals) {
    if (!isLogged || identity.surplus > rewrites) candidate.identity = isLogged ? SEVERAL_ROWS : SHARED;
    return;
  }
  const twins = rivals.filter(({ digest }) => digest === record.digest).length;
  const isOwn = isLogged || (fate?.says === "whole" && twins === 0);
  if (!isOwn && sumOf(rows.filter(isThen), ({ count }) => count) < contest.records + rivals.length) {
    candidate.identity = SHARED;
    return;
  }
  const spare = fate?.says === "whole" ? Math.min(fate.surplus, identity.surplus) : identity.surplus;
  const isExplained = twins === 0 || spare === rewrites;
  candidate.identity =
    isExplained || spare === rewrites + twins ? { ...identity, surplus: isExplained ? spare : rewrites } : SEVERAL_ROWS;
}

/** A change whose own values are in the table has its row, whichever record the sharing gave that to. */
export function matchChange(candidate: Candidate, rows: SinkRows[], placement: Placement | null): void {
  const { eventMs } = candidate.record;
  const row = rows.find((own) => eventMs === null || own.eventMs === null || placement?.sameTime(eventMs, own.eventMs));
  if (row && candidate.identity.says !== "found") candidate.identity = { says: "found", row, surplus: 0 };
}

/**
 * A delete that carries only its key leaves a row with no time in a table that keeps one version. That row is no
 * misplaced one of the record before, unless no row at all has its record's time.
 */
export function yieldToDeletes(candidates: Candidate[], columns: Record<string, string>): void {
  if (!Object.hasOwn(columns, "is_deleted") && !Object.hasOwn(columns, "__deleted")) return;
  if (!candidates.some((one) => one.identity.says === "found" && hasTimeOf(one, one.identity.row))) return;
  for (const candidate of candidates) {
    const { identity, record } = candidate;
    if (identity.says !== "found" || identity.row.eventMs !== 0 || !record.eventMs) continue;
    candidate.identity = delivered(candidate) ? SUPERSEDED : SHARED;
  }
}

/** For records whose time no row has. `spare` are the rows whose time no record has. */
function shareOtherTimes(candidates: Candidate[], spare: SinkRows[], rows: SinkRows[], collapses: boolean): void {
  const shifted = candidates.filter((candidate) => {
    const shifts = (among: SinkRows[]): number[] =>
      among.map((row) => (row.eventMs ?? 0) - (candidate.record.eventMs ?? 0));
    if (collapses && !(plausible(candidate) && shifts(spare).some((ms) => looksLikeZoneShift(ms) || ms < -3e11))) {
      candidate.identity = delivered(candidate) || shifts(rows).some((ms) => ms > 0) ? SUPERSEDED : ABSENT;
      return false;
    }
    if (spare.length > 0) candidate.identity = SHARED;
    return plausible(candidate);
  });
  if (shifted.length > 0 && spare.length > 0) share(shifted, spare, collapses, true);
}

/** `timed`: the rows are known to have the candidates' event time, so they are not of some other version. */
function share(candidates: Candidate[], rows: SinkRows[], collapses: boolean, timed: boolean): void {
  const count = sumOf(rows, (row) => row.count);
  const give = (owners: Candidate[]): void => {
    // Records with the same id and the same bytes are one record sent twice, and should make one row between them.
    const beyond = (rows: number, among: Candidate[]): number =>
      rows - withoutRepeats(among.map(({ record }) => record)).length;
    const repeats = (writers: Candidate[]): number => beyond(Math.min(count, writers.length), writers);
    let surplus = collapses || count < 2 ? 0 : Math.max(0, beyond(count, owners), repeats(owners.filter(delivered)));
    for (const [index, owner] of owners.entries()) {
      const rewrites = owner.ledger.says === "written" ? owner.ledger.times - 1 : 0;
      const own = index === owners.length - 1 ? surplus : Math.min(surplus, rewrites);
      surplus -= own;
      const row = rows.find((one) => hasTimeOf(owner, one)) ?? rows[Math.min(index, rows.length - 1)];
      if (row) owner.identity = { says: "found", row, surplus: own };
    }
  };

  if (collapses) {
    const likely = candidates.some(plausible) ? candidates.filter(plausible) : timed ? candidates : [];
    const owners = likely.slice(-count);
    const newest = candidates.findLastIndex((candidate) => owners.includes(candidate));
    for (const [index, candidate] of candidates.entries()) {
      const accountedFor = owners.length > 0 && owners.every(delivered);
      candidate.identity = index < newest ? SUPERSEDED : accountedFor ? ABSENT : SHARED;
    }
    give(owners);
    return;
  }
  if (count >= candidates.length || candidates.every(({ record }) => record.digest === candidates[0]?.record.digest)) {
    give(candidates);
    return;
  }
  const writers = candidates.filter(delivered);
  if (writers.length !== count) {
    for (const candidate of candidates) candidate.identity = SHARED;
    return;
  }
  // An unwritten record that a written one follows was replayed. One that comes after it is a new, missing event.
  const lastWriter = candidates.findLastIndex(delivered);
  const digests = new Set(writers.map(({ record }) => record.digest));
  give(candidates.filter(({ record }, index) => index <= lastWriter || digests.has(record.digest)));
}
