import type { Case, Classified } from "@/lib/core/case";
import { bucketOf, type Decision, type Entry } from "@/lib/core/classification";
import { segmentsOf, type Segment } from "@/lib/core/segments";
import type { Rule } from "@/lib/core/stage";
import { mayHaveLostItsHead, recordsWithin, type WindowSpan } from "@/lib/core/window";
import type { Facts } from "@/lib/model/facts";
import type { Original } from "@/lib/model/facts/mirror";
import { placeOf } from "@/lib/model/facts/records";
import type { FailoverGroup } from "@/lib/model/failover";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { compareOffsets, subtract } from "@/lib/model/span";
import {
  backlogOf,
  copyOffsetOf,
  judgePartitions,
  restampsIn,
  unreadIn,
  type Backlog,
  type JudgedPartition,
  type PartitionState,
} from "./partitions";
import { positionsOf } from "./positions";

/** The source's records of the window, by whether they are on the target. */
export interface Crossing extends Pick<Classified, "windows"> {
  topic: string;
  entries: Entry[];
  segments: Segment[];
  /** Whether the source's window may hold records that `entries` does not. */
  incomplete: boolean;
  /** Every decision, also those that `entries` leaves out so as not to count a record twice. */
  ruled: Segment[];
  backlogs: Backlog[];
  groups: FailoverGroup[];
  /** The places on the target that hold a record for the second time or more. */
  repeats: Set<string>;
  /** Source offsets that were deleted and that, by the offset syncs, made no record on the target. */
  overtaken: { partition: number; offsets: number }[];
}

export interface MirrorClassified extends Classified {
  crossing: Crossing;
}
export type MirrorCase = Case & MirrorClassified;
export type MirrorRule = Rule<MirrorCase>;

/** Where the pipeline reads the copy, a record with one of these may be in its own accounting already. */
const MAYBE_COUNTED: Decision["reason"][] = ["maybe-changed", "maybe-restamped", "not-compared"];

type Said = Pick<Decision, "reason" | "duplicates">;

function decisionOnCopied(state: PartitionState, original: Original, scope: Scope, facts: Facts): Said {
  const copies = state.copiesOf.get(original) ?? [];
  const first = copies[0];
  // The pipeline's own window was fixed earlier in the run, and does not hold what has arrived since.
  const own = valueOf(facts.bounds)?.partitions.find(({ partition }) => partition === state.partition);
  if (scope.mirror?.direction === "in" && own && first && first.offset >= own.highWatermark) {
    return { reason: "just-copied" };
  }
  const { logStart: start, highWatermark: end } = state.bounds;
  // By content alone, a second match may be the copy of an equal record that was not read.
  const sure = copies.length === 1 || !restampsIn(facts) || unreadIn({ start, end }, state.source) === 0;
  const reason = first?.timestampMs === original.timestampMs ? "copied" : "copied-restamped";
  return { reason, duplicates: sure ? copies.length - 1 : 0 };
}

function entriesOf(state: JudgedPartition, scope: Scope, facts: Facts): Entry[] {
  const { partition, bounds, source, absent } = state;
  const backlog = backlogOf(state);
  const window = { start: bounds.windowStart, end: bounds.windowEnd };
  const settings = facts.mirrorSource.ok ? valueOf(facts.mirrorSource.value.settings) : null;
  const decide = (said: Said): Decision => {
    const method = said.reason === "not-compared" ? "none" : "kafka";
    return { logged: false, retentionMs: settings?.retentionMs ?? null, ...said, method };
  };
  const entries: Entry[] = [];
  for (const record of recordsWithin(source.records, window)) {
    const reason = absent.get(record);
    if (!reason && !state.copiesOf.has(record)) continue;
    const decision = decide(reason ? { reason } : decisionOnCopied(state, record, scope, facts));
    entries.push({ partition, start: record.offset, end: record.offset + 1n, record, decision });
  }
  for (const span of subtract([window], source.read)) {
    const waits = backlog.span !== null && span.start >= backlog.span.start;
    const decision = decide({ reason: waits ? "uncopied" : "not-compared" });
    entries.push({ partition, ...span, record: null, decision });
  }
  return entries.sort((a, b) => compareOffsets(a.start, b.start));
}

/** A sync pairs one offset of each cluster. From there on, the target should have grown as much as the source. */
function overtakenIn(state: PartitionState, { offsetSyncs }: Facts): number {
  const { partition, bounds, log, source } = state;
  const sync = valueOf(offsetSyncs)?.entries.findLast(
    (entry) => entry.partition === partition && entry.upstream < bounds.logStart,
  );
  if (!sync || !log || !mayHaveLostItsHead(bounds)) return 0;
  const reached = (source.records[0] && copyOffsetOf(state, source.records[0])) ?? log.end;
  return Math.max(0, Number(bounds.logStart - sync.upstream - (reached - sync.downstream)));
}

function windowOf(state: PartitionState, scope: Scope, facts: Facts): WindowSpan {
  const { partition, bounds, source, unmatched } = state;
  const span = { partition, logStart: bounds.logStart, start: bounds.windowStart, end: bounds.windowEnd };
  if (!mayHaveLostItsHead(bounds)) return { ...span, head: "exact" };
  const settings = facts.mirrorSource.ok ? valueOf(facts.mirrorSource.value.settings) : null;
  const withinRetention =
    settings?.retentionBytes === null && scope.fromMs >= facts.nowMs - (settings.retentionMs ?? Infinity);
  const firstCopy = (source.records[0] && copyOffsetOf(state, source.records[0])) ?? state.log?.end ?? 0n;
  const outlived = unmatched.some(
    ({ offset, timestampMs }) => offset < firstCopy && timestampMs >= scope.fromMs && timestampMs < scope.toMs,
  );
  // Where the pipeline reads the copy, it counts the copies of deleted records itself.
  const uncounted = outlived && scope.mirror?.direction === "out";
  return { ...span, head: withinRetention && !uncounted && overtakenIn(state, facts) === 0 ? "assumed" : "unknown" };
}

function repeatsIn(states: PartitionState[], entries: Entry[]): Crossing["repeats"] {
  const repeated = new Set(entries.flatMap(({ record, decision }) => (decision.duplicates ? [record] : [])));
  const pairs = repeated.size > 0 ? states.flatMap(({ copiesOf }) => [...copiesOf]) : [];
  return new Set(pairs.flatMap(([original, copies]) => (repeated.has(original) ? copies.slice(1).map(placeOf) : [])));
}

export function classifyCrossing(scope: Scope, facts: Facts): Crossing {
  const source = valueOf(facts.mirrorSource);
  const states = judgePartitions(facts);
  const all = states.flatMap((state) => entriesOf(state, scope, facts));
  const entries =
    scope.mirror?.direction === "in" ? all.filter(({ decision }) => !MAYBE_COUNTED.includes(decision.reason)) : all;
  const windows = states.map((state) => windowOf(state, scope, facts));
  return {
    topic: source?.topic ?? facts.target.topic ?? "",
    windows,
    entries,
    segments: segmentsOf(entries),
    incomplete:
      !source ||
      source.bounds.unreadable.length > 0 ||
      entries.length < all.length ||
      windows.some(({ head }) => head === "unknown"),
    ruled: segmentsOf(all),
    backlogs: states.map(backlogOf),
    groups: positionsOf(states, facts),
    repeats: repeatsIn(states, all),
    overtaken: states
      .map((state) => ({ partition: state.partition, offsets: overtakenIn(state, facts) }))
      .filter(({ offsets }) => offsets > 0),
  };
}

/**
 * Where a table is filled from the copy, a record that the mirror repeated is in the topic twice. The repeat is no
 * record of its own, and its row is a duplicate. One that went missing stays, since the consumer did that.
 */
export function withoutRepeats(counted: Classified, { repeats }: Crossing, facts: Facts): Classified {
  if (repeats.size === 0) return counted;
  const collapses = valueOf(facts.table)?.collapses ?? false;
  let strayRows = counted.strayRows;
  const isOwnRecord = ({ record, decision }: Entry): boolean => {
    const bucket = bucketOf(decision);
    if (!record || !repeats.has(placeOf(record)) || !["present", "pending", "byDesign"].includes(bucket)) return true;
    // A look-up of the id has counted the surplus rows already.
    if (bucket === "present" && !collapses && decision.method !== "identity") strayRows++;
    strayRows += decision.duplicates ?? 0;
    return false;
  };
  const entries = counted.entries.filter(isOwnRecord);
  return { ...counted, entries, strayRows };
}
