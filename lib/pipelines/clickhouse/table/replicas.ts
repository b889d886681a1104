import type { Facts } from "@/lib/model/facts";
import type { ReplicaState } from "@/lib/model/facts/table";
import { greatest, groupBy } from "@/lib/model/grouping";
import { gap, valueOf, type Gap } from "@/lib/model/observed";
import { RemovalFinder } from "./removal-finder";

/** The replicas that answered, those of one shard together. */
export function shardsIn(facts: Facts): ReplicaState[][] {
  return [...groupBy(valueOf(facts.replicas) ?? [], (replica) => replica.path).values()];
}

/** Each node's path in Keeper. Null for a table that is not replicated. */
export function replicaPathsOf(facts: Facts): Map<string, string> | null {
  if (!valueOf(facts.table)?.replicated) return null;
  return new Map(valueOf(facts.replicas)?.map(({ node, path }) => [node, path]));
}

/** Only the replica that took an insert logs it. The others log a download, with no token. */
export function replicasUnheard(facts: Facts): boolean {
  const engine = valueOf(facts.table)?.engine ?? "";
  if (engine.startsWith("Shared")) return valueOf(facts.nodes)?.cluster === null;
  if (!engine.startsWith("Replicated")) return false;
  const shards = shardsIn(facts);
  // A replica that has lost its Keeper session reports a total of 0.
  return (
    shards.length === 0 ||
    shards.some((heard) => (greatest(heard.map((one) => one.totalReplicas)) || Infinity) > heard.length)
  );
}

/** Where every replica that was heard has yet to drop or replace parts, its rows may be gone from the ones that were not. */
export function unappliedChanges(facts: Facts): Gap | null {
  const isStale = (heard: ReplicaState[]): boolean => heard.every(({ changesToApply = 0 }) => changesToApply > 0);
  if (!replicasUnheard(facts) || !shardsIn(facts).some(isStale)) return null;
  return gap(
    "The replica that answers has yet to carry out a drop or another change, and the others were not asked.",
    "See its system.replication_queue, and run again when it has caught up, or with every replica in `cluster`.",
    facts.replicas.evidence,
  );
}

/**
 * For a record produced at some time: whether a row that only some replicas have may be one that the others have removed.
 * Otherwise the others have just not fetched it yet. Plain tables never fetch.
 */
export function removalMayLag(facts: Facts): (producedMs: number) => boolean {
  if (valueOf(facts.table)?.unreplicatedCopies) return () => true;
  if ((valueOf(facts.replicas) ?? []).some(({ changesToApply = 0 }) => changesToApply > 0)) return () => true;
  const removals = new RemovalFinder(facts, null);
  return (producedMs) => (removals.after(producedMs, null)?.kind ?? "lost-part") !== "lost-part";
}
