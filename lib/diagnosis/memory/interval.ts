import type { Facts } from "@/lib/model/facts";
import type { Interval, PartitionSpan, Sample } from "@/lib/model/facts/memory";
import type { Removal } from "@/lib/model/facts/table";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { sizeOf } from "@/lib/model/span";
import { blindSpotFinder, logsOfHolders } from "../blind-spots";
import { clipped, united } from "./partition-spans";

/** What the logs still show of the time since a sample. */
export interface Logged {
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

/**
 * A rewind writes old offsets again, so the table grows by more than the topic has. After a deletion it has grown by
 * less. Neither shows where several nodes count the same row, or the engine folds rows.
 */
function byCounts(before: Sample, after: Sample, facts: Facts): Pick<Interval, "insertsKnown" | "shrunk"> {
  const rowsIn = ({ tablePartitions }: Sample) => new Map(tablePartitions.map(({ id, rows }) => [id, rows]));
  const [was, is] = [rowsIn(before), rowsIn(after)];
  const shrunk = [...was].flatMap(([id, rows]) => ((is.get(id) ?? 0) < rows ? [id] : []));
  const growth = sumOf([...is], ([id, rows]) => Math.max(0, rows - (was.get(id) ?? 0)));
  const table = valueOf(facts.table);
  if (!table || table.replicated || table.collapses) {
    const untouched = growth === 0 && shrunk.length === 0 && after.lastModifiedMs <= before.lastModifiedMs;
    return { insertsKnown: untouched, shrunk: untouched ? [] : "any" };
  }
  const { least, most } = traffic(before, after);
  return { insertsKnown: growth <= most, shrunk: growth < least || shrunk.includes("") ? "any" : shrunk };
}

export function intervalBetween(before: Sample, after: Sample, facts: Facts, logged: Logged): Interval {
  const sinceMs = before.untilMs;
  const searched = (valueOf(facts.ledger)?.sinceMs ?? Infinity) <= sinceMs;
  const sawInserts = searched && blindSpotFinder(facts, "UTC")(sinceMs) === null;
  const hasTtl = valueOf(facts.table)?.ttl !== null;
  const sawRemovals = logsOfHolders(facts).every(
    ({ queryLogSinceMs, partLogSinceMs }) =>
      (queryLogSinceMs ?? Infinity) <= sinceMs && (!hasTtl || (partLogSinceMs ?? Infinity) <= sinceMs),
  );
  const counts = byCounts(before, after, facts);
  const insertsKnown = sawInserts || counts.insertsKnown;
  const shrunk = sawRemovals ? [] : counts.shrunk;
  // With no traffic at all the logs hold no insert, which is no hole in them.
  const idle = sawRemovals && counts.insertsKnown && traffic(before, after).most === 0;
  return {
    insertsKnown,
    resent: united(clipped(logged.inserted, before.settled)),
    removals: logged.removals.filter(({ atMs }) => atMs >= sinceMs),
    shrunk,
    counted: !(sawInserts && sawRemovals) && !idle,
  };
}
