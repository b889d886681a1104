import type { Facts } from "@/lib/model/facts";
import { mapObserved } from "@/lib/model/observed";

/** The facts with each table partition under its alias. Look-ups need the real ids, so this comes after the last. */
export function withPartitionAliases(facts: Facts, aliasOf: (id: string) => string): Facts {
  const renamed = <T extends { partitionId: string | null }>(items: T[]): T[] =>
    items.map((item) => (item.partitionId === null ? item : { ...item, partitionId: aliasOf(item.partitionId) }));
  return {
    ...facts,
    tablePartitions: mapObserved(facts.tablePartitions, (partitions) =>
      partitions.map((partition) => ({ ...partition, id: aliasOf(partition.id), times: null })),
    ),
    arrivals: mapObserved(facts.arrivals, renamed),
    removals: mapObserved(facts.removals, renamed),
    rows: mapObserved(facts.rows, (found) => ({
      ...found,
      byId: new Map([...found.byId].map(([id, rows]) => [id, renamed(rows)])),
    })),
    upstreamIds: mapObserved(facts.upstreamIds, (traced) => ({
      ...traced,
      listed: traced.listed.map((listed) => ({ ...listed, rows: renamed(listed.rows) })),
    })),
  };
}
