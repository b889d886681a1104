import type { Facts } from "@/lib/model/facts";
import { mayHaveLostRows } from "@/lib/model/facts/table";
import { greatest } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { maxOffset } from "@/lib/model/span";
import type { LedgerRanges } from "../client/ledger";
import { spansOfInterest, without } from "../partition-spans";
import { logsOfHolders, queryLogsCaughtUp } from "./coverage-gaps";

// When the rows that ClickHouse has not flushed to its logs yet can change the answer for a window long past.

export function awaitsFlush(facts: Facts): boolean {
  return facts.logs.ok && (!queryLogsCaughtUp(facts) || valueOf(facts.unloggedParts)?.mayAwaitFlush === true);
}

export function coversWindow(facts: Facts, { written }: Pick<LedgerRanges, "written">): boolean {
  return facts.bounds.ok && without(spansOfInterest(facts), written).length === 0;
}

/**
 * An insert shows in system.parts at once. So where every part is logged, none has filled a gap since the last flush. And
 * where each partition's last batch is logged as written, the consumer is trying no other. Where the run goes `byIds`,
 * the logs name no batch, and are read only for what took rows away.
 */
export function seemsAtRest(facts: Facts, ranges: Pick<LedgerRanges, "written">, byIds = false): boolean {
  const [table, unlogged] = [valueOf(facts.table), valueOf(facts.unloggedParts)];
  const committed = valueOf(facts.commits)?.at(-1)?.committed;
  if (!table || !committed || !facts.bounds.ok || unlogged?.lastMs !== null) return false;
  // These can take an insert, or lose rows, and show no part for it.
  if (table.fedByView || table.distributed || table.collapses || table.ttl !== null) return false;
  if (valueOf(facts.logs)?.some(({ archive }) => archive) ?? true) return false;
  if (byIds) return true;
  const writtenTo = new Map(ranges.written.map(({ partition, end }) => [partition, end]));
  return spansOfInterest(facts).every(({ partition, start, end }) => {
    const reached = maxOffset(end, committed.get(partition) ?? 0n);
    return reached <= start || reached <= (writtenTo.get(partition) ?? 0n);
  });
}

/** The rest of the proof, once everything is read: no insert is under way, and nothing was dropped since the last flush. */
export function isAtRest(facts: Facts, byIds = false): boolean {
  const [ledger, arrivals, partitions] = [
    valueOf(facts.ledger),
    valueOf(facts.arrivals),
    valueOf(facts.tablePartitions),
  ];
  if (!ledger || !arrivals || !partitions || !seemsAtRest(facts, ledger, byIds)) return false;
  const held = new Map(partitions.map(({ id, rows }) => [id, rows]));
  const lastPartMs = greatest(arrivals.map(({ lastMs }) => lastMs)) ?? Infinity;
  return (
    ledger.attempts.every(({ ending, async }) => ending !== "open" && !async) &&
    arrivals.every(
      ({ partitionId, rows, lastUnexplainedMs }) =>
        (byIds || lastUnexplainedMs === null) && held.get(partitionId) === rows,
    ) &&
    logsOfHolders(facts).every(({ queryLogUntilMs }) => (queryLogUntilMs ?? 0) >= lastPartMs)
  );
}

/** Rows that were written are gone, and the statement that removed them may not be in the log yet. */
export function lacksRows(facts: Facts): boolean {
  const [arrivals, partitions] = [valueOf(facts.arrivals), valueOf(facts.tablePartitions)];
  const isExplained = mayHaveLostRows(facts.removals);
  if (!arrivals || !partitions || valueOf(facts.table)?.collapses || isExplained) return false;
  const held = new Map(partitions.map(({ id, rows }) => [id, rows]));
  return arrivals.some(({ partitionId, rows }) => (held.get(partitionId) ?? 0) < rows);
}
