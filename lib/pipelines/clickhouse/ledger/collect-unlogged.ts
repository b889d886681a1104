import { positionIn } from "@/lib/core/consumer-position";
import type { Facts } from "@/lib/model/facts";
import type { PartitionSpan } from "@/lib/model/facts/memory";
import type { TableShape } from "@/lib/model/facts/table";
import { byPartition, greatest } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { minOffset, subtract } from "@/lib/model/span";
import type { LedgerSubject } from "../client/insert-rows";
import { readEdges } from "../client/ledger";
import type { TableCollection } from "../client/session";
import { logsOfHolders } from "./coverage-gaps";

// What the committed offsets with no logged insert say of the logs themselves.

const DAY_MS = 86_400_000;

/** For each partition, the committed offsets from the window's start on that no logged insert names. */
function unloggedIn(facts: Facts, logged: PartitionSpan[]): PartitionSpan[] {
  const own = byPartition(logged);
  return (valueOf(facts.bounds)?.partitions ?? []).flatMap(({ partition, windowStart, windowEnd }) => {
    const committed = { start: windowStart, end: positionIn(partition, facts) ?? windowEnd };
    return subtract([committed], own.get(partition) ?? []).map((span) => ({ ...span, partition }));
  });
}

/** If so, a part that the logs lack is no batch that they missed, and may hold a copy of one that they have. */
export const lacksNoBatch = (facts: Facts, logged: PartitionSpan[]): boolean => unloggedIn(facts, logged).length === 0;

/**
 * A producer whose clock is hours ahead has its records inserted before the time that is searched. So offsets that come
 * before every logged insert count as never sent only once the older logs show where the inserts stood.
 */
export async function offsetsBeforeSearch(
  { scope, facts, clickhouse }: TableCollection,
  table: TableShape,
  subject: LedgerSubject,
  logged: PartitionSpan[],
): Promise<{ spans: PartitionSpan[]; evidence: string[] }> {
  const own = byPartition(logged);
  const heads = (valueOf(facts.bounds)?.partitions ?? []).flatMap(({ partition, windowStart: start, windowEnd }) => {
    const passed = minOffset(windowEnd, positionIn(partition, facts) ?? windowEnd);
    const end = (own.get(partition) ?? []).reduce((first, span) => minOffset(first, span.start), passed);
    return logged.length > 0 && start < end ? [{ partition, start, end }] : [];
  });
  if (heads.length === 0) return { spans: [], evidence: [] };
  const edges = await readEdges(
    clickhouse,
    subject,
    scope,
    heads.map(({ partition }) => partition),
  );
  const logsSinceMs =
    greatest(logsOfHolders(facts).map(({ queryLogSinceMs }) => queryLogSinceMs ?? Infinity)) ?? Infinity;
  // No zone is a day ahead, and nothing was written to the table before it was made. Its time is in whole seconds.
  const reachesBack = logsSinceMs <= Math.max(scope.fromMs - DAY_MS, table.changedMs + 999);
  const spans = heads.filter(({ partition, start }) => {
    const stood = valueOf(edges)?.find((edge) => edge.partition === partition)?.endBeforeWindow ?? null;
    return !edges.ok || (stood === null ? !reachesBack : stood > start);
  });
  return { spans, evidence: edges.evidence };
}
