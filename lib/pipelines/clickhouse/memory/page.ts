import { isMissing } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import type { Attempt } from "@/lib/model/facts/ledger";
import type { Interval, LedgerPage, PartitionSpan, Sample } from "@/lib/model/facts/memory";
import type { Removal } from "@/lib/model/facts/table";
import { distinct, greatest, sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { MapSegment, PartitionMap } from "@/lib/model/offset-map";
import type { Scope } from "@/lib/model/scope";
import { sizeOf, spanOf } from "@/lib/model/span";
import { loggedWindows } from "../classify/unread";
import { partLogCovers } from "../ledger/batch-outcome";
import { coverageGapFinder, logsOfHolders, queryLogsCaughtUp } from "../ledger/coverage-gaps";
import { clipped, touching, united, without } from "../partition-spans";

type PageContent = Omit<LedgerPage, "subject" | "run" | "readAt" | "masking" | "since">;

function spansOf(offsetMap: PartitionMap[], wanted: (segment: MapSegment) => boolean): PartitionSpan[] {
  return united(
    offsetMap.flatMap(({ partition, segments }) =>
      segments.filter(wanted).map((segment) => ({ partition, ...spanOf(segment) })),
    ),
  );
}

const isDecided = ({ bucket }: MapSegment): boolean => bucket !== "pending" && bucket !== "unknown";

/** The part of a run's ledger that will not change by itself: what it decided, and the inserts that it went by. */
export function pageOf(scope: Scope, facts: Facts, offsetMap: PartitionMap[]): PageContent | null {
  const ledger = valueOf(facts.ledger);
  if (!ledger || !facts.removals.ok) return null;
  const recalled = valueOf(facts.recalled);
  const decided = spansOf(offsetMap, isDecided);
  const seesAll = coverageGapFinder(facts, scope.timezone)(scope.fromMs) === null;
  // A partition that was dropped unseen holds rows that only `received` can name.
  const knowsPartitions = seesAll && facts.arrivals.ok && recalled?.received !== null;
  const proven = spansOf(offsetMap, ({ bucket, method }) => isMissing(bucket) && method === "ledger");
  const whole = seesAll
    ? without(decided, ledger.unsearched ?? [])
    : united([...proven, ...clipped(recalled?.whole ?? [], decided)]);
  const usable = ledger.offsetsRestarted ? [] : whole;
  const plain = ledger.offsetsRestarted ? [] : without(decided, ledger.doubtful);
  const attempts = touching(ledger.attempts, usable).map((attempt): Attempt =>
    partLogCovers(facts, attempt) ? { ...attempt, partsKnown: true } : attempt,
  );
  const queries = new Set(attempts.map(({ queryId }) => queryId));
  const arrived = (valueOf(facts.arrivals) ?? []).map(({ partitionId }) => partitionId);
  return {
    fromMs: scope.fromMs,
    toMs: scope.toMs,
    window: loggedWindows(scope, facts)
      .filter(({ head, start, end }) => head === "exact" || (head === "assumed" && start === end))
      .map(({ partition, start, end }) => ({ partition, start, end })),
    whole: usable,
    written: clipped(ledger.written, [...usable, ...plain]),
    doubtful: clipped(ledger.doubtful, usable),
    attempts,
    viewRuns: (valueOf(facts.viewRuns) ?? []).filter(({ queryId }) => queries.has(queryId)),
    removals: facts.removals.value,
    received: knowsPartitions ? distinct([...arrived, ...(recalled?.received ?? [])]) : null,
    ...(recalled?.counted && { counted: true }),
  };
}

/** What the logs still show of the time since a sample. */
interface Logged {
  inserted: PartitionSpan[];
  removals: Removal[];
}

/** The fewest and the most offsets that the consumer can have taken between the two readings of the table. */
function traffic(before: Sample, after: Sample): { least: number; most: number } {
  const was = new Map(before.backlog.map((span) => [span.partition, span]));
  const between = (from: "start" | "end", to: "start" | "end"): number =>
    sumOf(after.backlog, (now) => sizeOf({ start: was.get(now.partition)?.[from] ?? 0n, end: now[to] }));
  return { least: between("end", "start"), most: between("start", "end") };
}

const rowsIn = ({ tablePartitions }: Sample): Map<string, number> =>
  new Map(tablePartitions.map(({ id, rows }) => [id, rows]));

function shrunkBetween(before: Sample, after: Sample): string[] {
  const is = rowsIn(after);
  return before.tablePartitions.flatMap(({ id, rows }) => ((is.get(id) ?? 0) < rows ? [id] : []));
}

/** Row counts say little where several nodes count the same row, or the engine folds rows. */
function countsRows(facts: Facts): boolean {
  const table = valueOf(facts.table);
  return table !== null && !table.replicated && !table.collapses;
}

/** A rewind writes old offsets again, so the table grows by more than the topic has. After a deletion it has grown by less. */
function byCounts(before: Sample, after: Sample, facts: Facts): Pick<Interval, "insertsKnown" | "shrunk"> {
  const was = rowsIn(before);
  const shrunk = shrunkBetween(before, after);
  const growth = sumOf(after.tablePartitions, ({ id, rows }) => Math.max(0, rows - (was.get(id) ?? 0)));
  if (!countsRows(facts)) {
    const untouched = growth === 0 && shrunk.length === 0 && after.lastModifiedMs <= before.lastModifiedMs;
    return { insertsKnown: untouched, shrunk: untouched ? [] : "any" };
  }
  const { least, most } = traffic(before, after);
  // While the consumer lags, the traffic is known only roughly, and either could hide in the difference.
  return { insertsKnown: growth <= least, shrunk: growth < most || shrunk.includes("") ? "any" : shrunk };
}

/** Logs that look whole can still lack a deletion: its user logs no queries, or the table was swapped for another. */
function shrunkUnlogged(before: Sample, after: Sample, facts: Facts, removals: Removal[]): Interval["shrunk"] {
  const unlogged = (countsRows(facts) ? shrunkBetween(before, after) : []).filter(
    (id) => !removals.some(({ kind, partitionId }) => kind !== "copy" && (partitionId ?? id) === id),
  );
  return unlogged.includes("") ? "any" : unlogged;
}

export function intervalBetween(before: Sample, after: Sample, facts: Facts, logged: Logged): Interval {
  const sinceMs = before.untilMs;
  const searched = (valueOf(facts.ledger)?.sinceMs ?? Infinity) <= sinceMs;
  const sawInserts = searched && coverageGapFinder(facts, "UTC")(sinceMs) === null;
  const hasTtl = valueOf(facts.table)?.ttl !== null;
  // What a lagging archive gets later is never looked for, since the next interval begins where this one ends.
  const sawRemovals =
    queryLogsCaughtUp(facts) &&
    logsOfHolders(facts).every(
      ({ queryLogSinceMs, partLogSinceMs }) =>
        (queryLogSinceMs ?? Infinity) <= sinceMs && (!hasTtl || (partLogSinceMs ?? Infinity) <= sinceMs),
    );
  const counts = byCounts(before, after, facts);
  // A backfill by hand is small enough to hide in a busy table's counts, and the logs show it plainly.
  const logsBeganMs = greatest(logsOfHolders(facts).map(({ queryLogSinceMs }) => queryLogSinceMs ?? Infinity));
  const otherWriter =
    queryLogsCaughtUp(facts) &&
    (valueOf(facts.arrivals) ?? []).some(
      ({ lastUnexplainedMs }) => (lastUnexplainedMs ?? 0) > Math.max(sinceMs, logsBeganMs ?? Infinity),
    );
  const insertsKnown = sawInserts || (counts.insertsKnown && !otherWriter);
  const removals = logged.removals.filter(({ atMs }) => atMs >= sinceMs);
  const shrunk = sawRemovals ? shrunkUnlogged(before, after, facts, removals) : counts.shrunk;
  // With no traffic at all the logs hold no insert, which is no hole in them.
  const idle = insertsKnown && traffic(before, after).most === 0;
  return {
    insertsKnown,
    resent: united(clipped(logged.inserted, before.settled)),
    removals,
    shrunk,
    counted: !(sawRemovals && shrunk.length === 0 && (sawInserts || idle)),
  };
}
