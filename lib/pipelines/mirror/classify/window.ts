import type { Case, Tally } from "@/lib/core/case";
import { bucketOf, type Entry, type Ruling } from "@/lib/core/classification";
import type { MirrorFate } from "@/lib/core/reasons";
import { segmentsOf, type Segment } from "@/lib/core/segments";
import type { Rule } from "@/lib/core/stage";
import { mayHaveLostItsHead, type WindowSpan } from "@/lib/core/window";
import type { Bucket } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import type { Original } from "@/lib/model/facts/mirror";
import type { FailoverGroup } from "@/lib/model/failover";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { compareOffsets, subtract } from "@/lib/model/span";
import { backlogOf, landingOf, lanesOf, restampsIn, unreadIn, within, type Backlog, type Lane } from "./partitions";
import { positionsOf, type Holes } from "./positions";
import { fatesOfAbsent } from "./record";

/** The source's records of the window, by whether they are on the target. */
export interface Crossing extends Pick<Tally, "windows"> {
  topic: string;
  entries: Entry[];
  /** Whether the source's window may hold records that `entries` does not. */
  incomplete: boolean;
  /** Every ruling, also those that `entries` leaves out so as not to count a record twice. */
  ruled: Segment[];
  backlogs: Backlog[];
  groups: FailoverGroup[];
  /** The target's offsets that hold a record for the second time or more, by partition. */
  repeats: Map<number, Set<bigint>>;
  /** Records of aborted transactions that are ordinary records on the target. */
  abortedCopies: number;
  /** Source offsets that were deleted and that, by the offset syncs, made no record on the target. */
  overtaken: { partition: number; offsets: number }[];
}

export interface MirrorTally extends Tally {
  crossing: Crossing & { segments: Segment[] };
}
export type MirrorCase = Case & MirrorTally;
export type MirrorRule = Rule<MirrorCase>;

/** Where the pipeline reads the copy, a record with one of these may be in its own accounting already. */
const MAYBE_COUNTED: Ruling["fate"][] = ["maybe-changed", "maybe-restamped", "not-compared"];

function rulingOnCopied(
  lane: Lane,
  original: Original,
  scope: Scope,
  facts: Facts,
): Pick<Ruling, "fate" | "duplicates"> {
  const copies = lane.copiesOf.get(original) ?? [];
  const first = copies[0];
  // The pipeline's own window was fixed earlier in the run, and does not hold what has arrived since.
  const own = valueOf(facts.bounds)?.partitions.find(({ partition }) => partition === lane.partition);
  if (scope.mirror?.direction === "in" && own && first && first.offset >= own.highWatermark) {
    return { fate: "just-copied" };
  }
  const { logStart: start, highWatermark: end } = lane.bounds;
  // By content alone, a second match may be the copy of an equal record that was not read.
  const sure = copies.length === 1 || !restampsIn(facts) || unreadIn({ start, end }, lane.source) === 0;
  const fate = first?.timestampMs === original.timestampMs ? "copied" : "copied-restamped";
  return { fate, duplicates: sure ? copies.length - 1 : 0 };
}

function entriesOf(lane: Lane, absent: Map<Original, MirrorFate>, backlog: Backlog, scope: Scope, facts: Facts) {
  const { partition, bounds, source } = lane;
  const window = { start: bounds.windowStart, end: bounds.windowEnd };
  const settings = facts.mirrorSource.ok ? valueOf(facts.mirrorSource.value.settings) : null;
  const shared = { vouched: false, retentionMs: settings?.retentionMs ?? null };
  const entries: Entry[] = [];
  for (const record of within(source.records, window)) {
    const fate = absent.get(record);
    if (!fate && !lane.copiesOf.has(record)) continue;
    const said = fate ? { fate } : rulingOnCopied(lane, record, scope, facts);
    const ruling: Ruling = { ...shared, ...said, method: fate === "not-compared" ? "none" : "kafka" };
    entries.push({ partition, start: record.offset, end: record.offset + 1n, record, ruling });
  }
  for (const span of subtract([window], source.read)) {
    const waits = backlog.span !== null && span.start >= backlog.span.start;
    const ruling: Ruling = { ...shared, fate: waits ? "uncopied" : "not-compared", method: waits ? "kafka" : "none" };
    entries.push({ partition, ...span, record: null, ruling });
  }
  return entries.sort((a, b) => compareOffsets(a.start, b.start));
}

/** A sync pairs one offset of each cluster. From there on, the target should have grown as much as the source. */
function overtakenIn(lane: Lane, { offsetSyncs }: Facts): number {
  const { partition, bounds, log, source } = lane;
  const sync = valueOf(offsetSyncs)?.entries.findLast(
    (entry) => entry.partition === partition && entry.upstream < bounds.logStart,
  );
  if (!sync || !log || !mayHaveLostItsHead(bounds)) return 0;
  const reached = (source.records[0] && landingOf(lane, source.records[0])) ?? log.end;
  return Math.max(0, Number(bounds.logStart - sync.upstream - (reached - sync.downstream)));
}

function windowOf(lane: Lane, scope: Scope, facts: Facts): WindowSpan {
  const { partition, bounds, source, strangers } = lane;
  const span = { partition, logStart: bounds.logStart, start: bounds.windowStart, end: bounds.windowEnd };
  if (!mayHaveLostItsHead(bounds)) return { ...span, head: "exact" };
  const settings = facts.mirrorSource.ok ? valueOf(facts.mirrorSource.value.settings) : null;
  const withinRetention =
    settings?.retentionBytes === null && scope.fromMs >= facts.nowMs - (settings.retentionMs ?? Infinity);
  const firstCopy = (source.records[0] && landingOf(lane, source.records[0])) ?? lane.log?.end ?? 0n;
  const outlived = strangers.some(
    ({ offset, timestampMs }) => offset < firstCopy && timestampMs >= scope.fromMs && timestampMs < scope.toMs,
  );
  // Where the pipeline reads the copy, it counts the copies of deleted records itself.
  const uncounted = outlived && scope.mirror?.direction === "out";
  return { ...span, head: withinRetention && !uncounted && overtakenIn(lane, facts) === 0 ? "assumed" : "unknown" };
}

function repeatsIn(lanes: Lane[], entries: Entry[]): Crossing["repeats"] {
  const repeated = new Set(entries.flatMap(({ record, ruling }) => (ruling.duplicates ? [record] : [])));
  const repeats: Crossing["repeats"] = new Map();
  for (const { partition, copiesOf } of repeated.size > 0 ? lanes : []) {
    const later = [...copiesOf].flatMap(([original, copies]) => (repeated.has(original) ? copies.slice(1) : []));
    repeats.set(partition, new Set(later.map(({ offset }) => offset)));
  }
  return repeats;
}

export function tallyCrossing(scope: Scope, facts: Facts): Crossing {
  const source = valueOf(facts.mirrorSource);
  const judged = lanesOf(facts).map((lane) => ({ lane, absent: fatesOfAbsent(lane, facts), backlog: backlogOf(lane) }));
  const lanes = judged.map(({ lane }) => lane);
  const all = judged.flatMap(({ lane, absent, backlog }) => entriesOf(lane, absent, backlog, scope, facts));
  const entries =
    scope.mirror?.direction === "in" ? all.filter(({ ruling }) => !MAYBE_COUNTED.includes(ruling.fate)) : all;
  const windows = lanes.map((lane) => windowOf(lane, scope, facts));
  const holes = judged.map(({ lane, absent }): [number, Holes] => {
    const under = (bucket: Bucket): bigint[] =>
      [...absent].flatMap(([{ offset }, fate]) =>
        bucketOf({ fate }) === bucket && fate !== "not-compared" ? [offset] : [],
      );
    return [lane.partition, { lost: under("lost"), undecided: under("unknown") }];
  });
  return {
    topic: source?.topic ?? facts.target.topic ?? "",
    windows,
    entries,
    incomplete:
      !source ||
      source.bounds.unreadable.length > 0 ||
      entries.length < all.length ||
      windows.some(({ head }) => head === "unknown"),
    ruled: segmentsOf(all),
    backlogs: judged.map(({ backlog }) => backlog),
    groups: positionsOf(lanes, new Map(holes), facts),
    repeats: repeatsIn(lanes, all),
    abortedCopies: all.filter(({ record }) => record?.aborted).length,
    overtaken: lanes
      .map((lane) => ({ partition: lane.partition, offsets: overtakenIn(lane, facts) }))
      .filter(({ offsets }) => offsets > 0),
  };
}
