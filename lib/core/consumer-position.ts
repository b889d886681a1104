import type { Facts } from "@/lib/model/facts";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { maxOffset, sizeOf } from "@/lib/model/span";

const HALTED_STATES = new Set(["FAILED", "PAUSED", "STOPPED"]);

/** Whether Connect reports the connector, or any of its tasks, as not consuming. */
export function connectorHalted(facts: Facts): boolean {
  const status = valueOf(facts.connectorStatus);
  if (!status) return false;
  return status.tasks.length === 0 || [status, ...status.tasks].some(({ state }) => HALTED_STATES.has(state));
}

export function groupIsEmpty(facts: Facts): boolean {
  return valueOf(facts.group)?.state === "Empty";
}

/** No commit and no member: most likely the consumer uses a group of another name. */
export function groupUnseen(facts: Facts): boolean {
  const commits = valueOf(facts.commits)?.at(-1)?.committed.size ?? 0;
  const group = valueOf(facts.group);
  return commits === 0 && !groupIsEmpty(facts) && !group?.members.some((member) => member.partitions.length > 0);
}

/** The commit lies past the end of the log, so it is of records that are gone and not of those that are there. */
export function commitsPastEnd(facts: Facts): { partition: number; committed: bigint; end: bigint }[] {
  const committed = valueOf(facts.commits)?.at(-1)?.committed;
  return (valueOf(facts.laterBounds)?.partitions ?? []).flatMap(({ partition, highWatermark }) => {
    const offset = committed?.get(partition) ?? 0n;
    return offset > highWatermark ? [{ partition, committed: offset, end: highWatermark }] : [];
  });
}

/** The first offset that the consumer has yet to commit, or null where that cannot be told. */
export function positionIn(partition: number, facts: Facts): bigint | null {
  if (!facts.commits.ok || (groupUnseen(facts) && !connectorHalted(facts))) return null;
  const committed = facts.commits.value.at(-1)?.committed.get(partition) ?? 0n;
  const reached = [facts.bounds, facts.laterBounds].some((bounds) =>
    valueOf(bounds)?.partitions.some((own) => own.partition === partition && own.highWatermark >= committed),
  );
  return reached ? committed : null;
}

/** How many offsets of the topic the group has yet to commit. */
export function lagOf(facts: Facts): number {
  const committed = valueOf(facts.commits)?.at(-1)?.committed;
  return sumOf(valueOf(facts.bounds)?.partitions ?? [], ({ partition, logStart, highWatermark }) =>
    sizeOf({ start: maxOffset(logStart, committed?.get(partition) ?? 0n), end: highWatermark }),
  );
}
