import { bucketOf } from "@/lib/core/classification";
import type { Bucket } from "@/lib/model/accounting";
import { mayBeCompacted } from "@/lib/model/facts/kafka";
import type { Arrival, MirroredGroup, MirrorReadings, Original } from "@/lib/model/facts/mirror";
import type { FailoverGroup, FailoverPartition } from "@/lib/model/failover";
import { valueOf } from "@/lib/model/observed";
import type { Span } from "@/lib/model/span";
import { backlogOf, copyOffsetOf, unreadIn, type JudgedPartition, type PartitionState } from "./partitions";

type Counts = Pick<FailoverPartition, "reread" | "skipped" | "exact">;
type Start = { resume: "group" | "checkpoint"; offset: bigint } | { resume: "reset" | "unknown"; offset: null };

const UNCOUNTED: Counts = { reread: null, skipped: null, exact: false };

/** The target's offset that stands for a commit on the source, found through the records on either side of it. */
export function boundaryOf(state: PartitionState, committed: bigint): bigint | null {
  const { source, bounds, log } = state;
  if (!log || committed < bounds.logStart || committed > bounds.highWatermark) return null;
  const crossed = (original: Original): boolean => copyOffsetOf(state, original) !== undefined;
  const next = source.records.find((original) => original.offset >= committed && crossed(original));
  if (next && unreadIn({ start: committed, end: next.offset }, source) === 0) return copyOffsetOf(state, next) ?? null;
  const last = source.records.findLast((original) => original.offset < committed && crossed(original));
  if (last && unreadIn({ start: last.offset, end: committed }, source) === 0)
    return (copyOffsetOf(state, last) ?? 0n) + 1n;
  const { span } = backlogOf(state);
  // With nothing paired, a target that holds records says nothing of which of them were read.
  return span && span.start <= committed && (last || span.start < span.end || committed === span.end) ? log.end : null;
}

/** Leaves out what other producers wrote to the target, as far as having read all of the source shows that. */
function copiesIn(state: PartitionState, compacted: boolean): Arrival[] {
  const { source, target, bounds, originOf } = state;
  if (compacted || unreadIn({ start: bounds.logStart, end: bounds.highWatermark }, source) > 0) return target.records;
  const firstPaired = target.records.find((arrival) => originOf.has(arrival))?.offset ?? state.log?.end ?? 0n;
  return target.records.filter(
    (arrival) => originOf.has(arrival) || (bounds.logStart > 0n && arrival.offset < firstPaired),
  );
}

function countFrom(state: PartitionState, copies: Arrival[], committed: bigint, resume: bigint): Counts {
  const boundary = boundaryOf(state, committed);
  if (boundary === null) return UNCOUNTED;
  let reread = unreadIn({ start: resume, end: boundary }, state.target);
  let skipped = unreadIn({ start: boundary, end: resume }, state.target);
  const exact = reread + skipped === 0;
  for (const copy of copies) {
    const original = state.originOf.get(copy);
    const done = original ? original.offset < committed : copy.offset < boundary;
    // A record is skipped once, and only if none of its copies is still to come.
    const isLast = !original || state.copiesOf.get(original)?.at(-1) === copy;
    if (done && copy.offset >= resume) reread++;
    if (!done && copy.offset < resume && isLast) skipped++;
  }
  return { reread, skipped, exact };
}

/** An offset outside the target's log is of no use: the consumer resets. */
export function startOf(
  group: MirroredGroup,
  { partition, log }: PartitionState,
  { checkpoints }: MirrorReadings,
): Start {
  if (!log || !group.onTarget.ok) return { resume: "unknown", offset: null };
  const usable = (offset: bigint, { start, end }: Span): boolean => offset >= start && offset <= end;
  const own = group.onTarget.value.get(partition);
  if (own !== undefined && usable(own, log)) return { resume: "group", offset: own };
  const read = valueOf(checkpoints);
  const checkpoint = read?.entries.findLast((entry) => entry.group === group.name && entry.partition === partition);
  if (!read || read.undecodable > 0 || (!checkpoint && !read.complete)) return { resume: "unknown", offset: null };
  return checkpoint && usable(checkpoint.downstream, log)
    ? { resume: "checkpoint", offset: checkpoint.downstream }
    : { resume: "reset", offset: null };
}

function countsOf(state: PartitionState, copies: Arrival[], committed: bigint, start: Start): Counts {
  if (!state.log || start.resume === "unknown") return UNCOUNTED;
  const from = (resume: bigint): Counts => countFrom(state, copies, committed, resume);
  if (start.offset !== null) return from(start.offset);
  const [earliest, latest] = [from(state.log.start), from(state.log.end)];
  return { reread: earliest.reread, skipped: latest.skipped, exact: earliest.exact && latest.exact };
}

/** The source's offsets that are not on the target, though the mirror is past them. */
function holesOf({ absent }: JudgedPartition): { offset: bigint; bucket: Bucket }[] {
  const compared = [...absent].filter(([, reason]) => reason !== "not-compared");
  return compared.map(([{ offset }, reason]) => ({ offset, bucket: bucketOf({ reason }) }));
}

export function positionsOf(states: JudgedPartition[], facts: MirrorReadings): FailoverGroup[] {
  const compacted = !facts.mirrorSource.ok || mayBeCompacted(facts.mirrorSource.value.settings);
  const partitions = states.map((state) => ({ state, copies: copiesIn(state, compacted), holes: holesOf(state) }));
  return (valueOf(facts.mirrorGroups) ?? []).map((group) => ({
    group: group.name,
    partitions: partitions.flatMap(({ state, copies, holes }): FailoverPartition | [] => {
      const { partition, bounds, log } = state;
      const own = valueOf(group.onSource)?.get(partition);
      const start = startOf(group, state, facts);
      // With no commit on the source, a position inside the target's log passes over records that it may not have read.
      if (own === undefined && (start.offset === null || start.offset === log?.start)) return [];
      const committed = own ?? bounds.logStart;
      const ahead = holes.filter(({ offset }) => offset >= committed);
      // Retention, a later start or a transform may be why an undecided record is not there.
      const countable = own !== undefined && ahead.every(({ bucket }) => bucket !== "unknown");
      return {
        partition,
        committed: String(committed),
        resume: start.resume,
        resumeOffset: start.offset === null ? null : String(start.offset),
        ...(countable ? countsOf(state, copies, committed, start) : UNCOUNTED),
        missing: ahead.filter(({ bucket }) => bucket === "lost").length,
      };
    }),
  }));
}
