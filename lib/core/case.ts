import { BUCKETS, type Accounting } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import type { ListedId } from "@/lib/model/facts/records";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Recovery } from "@/lib/model/run";
import type { Scope } from "@/lib/model/scope";
import { stretchesOf } from "@/lib/pipelines/canal/classify/message-ranges";
import { tallyRows } from "@/lib/pipelines/canal/classify/window";
import { tally, type Tally } from "@/lib/pipelines/clickhouse/classify/window";
import { withoutRepeats } from "@/lib/pipelines/mirror/classify/repeats";
import { tallyCrossing, type Crossing } from "@/lib/pipelines/mirror/classify/window";
import { bucketOf, type Entry } from "./classification";
import { recoveryOf } from "./recovery";
import { joined, recordsIn, segmentsOf, type Segment } from "./segments";
import { logWasCut } from "./window";

/** The facts and the accounting made from them: what every rule looks at. */
export interface Case extends Tally {
  scope: Scope;
  facts: Facts;
  segments: Segment[];
  /** The same, with no offset in more than one. They differ only where a message holds several rows. */
  stretches: Segment[];
  /** Null where the pipeline has no mirror. */
  crossing: (Crossing & { segments: Segment[] }) | null;
  /** Where the topic is a mirror's copy: the source's records that are not in it, under the source's offsets. */
  uncrossed: { entries: Entry[]; segments: Segment[] };
  /** Null where not even the window's offsets are known. */
  accounting: Accounting | null;
  /** Whether the window may hold records that the accounting does not. */
  incomplete: boolean;
  recovery: Recovery | null;
}

function tallyOf(scope: Scope, facts: Facts, crossing: Crossing | null): Tally {
  if (scope.destination === "index") return tallyRows(scope, facts);
  if (crossing && scope.mirror?.direction === "in") return withoutRepeats(tally(scope, facts), crossing, facts);
  if (scope.destination !== "mirror" || !crossing) return tally(scope, facts);
  return { windows: crossing.windows, entries: crossing.entries, strayRows: 0 };
}

function uncrossedIn(scope: Scope, crossing: Case["crossing"]): Case["uncrossed"] {
  if (!crossing || scope.mirror?.direction !== "in") return { entries: [], segments: [] };
  const stayed = (ruling: Entry["ruling"]): boolean => !["present", "byDesign"].includes(bucketOf(ruling));
  return {
    entries: crossing.entries.filter(({ ruling }) => stayed(ruling)),
    segments: joined(crossing.segments, (a, b) => a.fate === b.fate).filter(stayed),
  };
}

export function buildCase(scope: Scope, facts: Facts): Case {
  const crossed = scope.mirror ? tallyCrossing(scope, facts) : null;
  const crossing = crossed && { ...crossed, segments: segmentsOf(crossed.entries) };
  const counted = tallyOf(scope, facts, crossing);
  const segments = segmentsOf(counted.entries);
  const uncrossed = uncrossedIn(scope, crossing);
  const all = [...segments, ...uncrossed.segments];
  const bounds = valueOf(facts.bounds);
  const known = bounds !== null && bounds.partitions.length > 0;
  const countsCrossing = scope.destination === "mirror" || scope.mirror?.direction === "in";
  const incomplete =
    !known ||
    counted.inexact === true ||
    (scope.destination === "index" && uncrossed.entries.length > 0) ||
    bounds.unreadable.length > 0 ||
    bounds.partitions.some(({ undated }) => undated) ||
    counted.windows.some(({ head }) => head === "unknown") ||
    logWasCut(scope, facts) ||
    (countsCrossing && crossing?.incomplete === true);
  return {
    ...counted,
    scope,
    facts,
    segments,
    stretches: scope.destination === "index" ? stretchesOf(counted.entries) : segments,
    crossing,
    uncrossed,
    accounting: known ? account(counted, all, upstreamShortfall(scope, facts, all, incomplete)) : null,
    incomplete,
    recovery: recoveryOf(all, facts),
  };
}

export function listedAs(facts: Facts, ...places: ListedId["where"][]): ListedId[] {
  return (valueOf(facts.upstreamIds)?.listed ?? []).filter(({ where }) => places.includes(where));
}

/** What upstream has over and above the window's records. */
function upstreamShortfall(
  scope: Scope,
  facts: Facts,
  segments: Segment[],
  incomplete: boolean,
): { neverProduced: number; undecided: number } {
  if (scope.upstream === "ids") {
    return {
      neverProduced: listedAs(facts, "missing").length,
      undecided: listedAs(facts, "unfit", "undecided", "unaccounted").length,
    };
  }
  const short = Math.max(0, (valueOf(facts.upstreamCount) ?? 0) - recordsIn(segments));
  return incomplete ? { neverProduced: 0, undecided: short } : { neverProduced: short, undecided: 0 };
}

function account(
  counted: Tally,
  segments: Segment[],
  upstream: { neverProduced: number; undecided: number },
): Accounting {
  const accounting: Accounting = {
    total: 0,
    present: 0,
    pending: 0,
    deadLettered: 0,
    misplaced: 0,
    byDesign: 0,
    removed: 0,
    lost: 0,
    neverProduced: upstream.neverProduced,
    unknown: upstream.undecided,
    duplicates: counted.strayRows + sumOf(segments, (segment) => segment.duplicates),
  };
  for (const { bucket, records } of segments) accounting[bucket] += records;
  return { ...accounting, total: sumOf(BUCKETS, (bucket) => accounting[bucket]) };
}
