import { BUCKETS, type Accounting } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import type { ListedId } from "@/lib/model/facts/records";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Range } from "@/lib/model/offset-map";
import type { Recovery } from "@/lib/model/run";
import type { Scope } from "@/lib/model/scope";
import type { Entry } from "./classification";
import { recoveryOf } from "./recovery";
import { recordsIn, segmentsOf, type Segment } from "./segments";
import { logWasCut, type WindowSpan } from "./window";

/** What a kind of pipeline makes of the window's records. */
export interface Classified {
  windows: WindowSpan[];
  /** In the order of partition and offset. */
  entries: Entry[];
  /** Surplus rows that cannot be pinned on a record. */
  strayRows: number;
  /** Rows are known to be missing, and not whose they are. */
  lacksRows?: boolean;
  /** Whether there may be more records, or rows, than the entries count. */
  inexact?: boolean;
  /** Where a message holds several rows: the segments with no offset in more than one. */
  offsetRanges?: Segment[];
  /** Records that are bound for the topic and not in it, under the offsets that they have elsewhere. */
  uncrossed?: { entries: Entry[]; segments: Segment[]; ranges: Range[] };
  /** Records can be called on their way, and an empty window quiet, only where their destination was seen. */
  destinationSeen: boolean;
  /** The consumer is known to have stopped, by more than its group. */
  halted?: boolean;
  /** Records are held up on their way to the consumer. */
  heldUp?: boolean;
}

/** The facts and the accounting made from them: what every rule looks at. */
export interface Case extends Classified {
  scope: Scope;
  facts: Facts;
  segments: Segment[];
  offsetRanges: Segment[];
  uncrossed: NonNullable<Classified["uncrossed"]>;
  /** Null where not even the window's offsets are known. */
  accounting: Accounting | null;
  /** Whether the window may hold records that the accounting does not. */
  incomplete: boolean;
  recovery: Recovery | null;
}

export function buildCase<Own extends Classified>(scope: Scope, facts: Facts, counted: Own): Case & Own {
  const segments = segmentsOf(counted.entries);
  const { offsetRanges = segments, uncrossed = { entries: [], segments: [], ranges: [] } } = counted;
  const all = [...segments, ...uncrossed.segments];
  const bounds = valueOf(facts.bounds);
  const known = bounds !== null && bounds.partitions.length > 0;
  const incomplete =
    !known ||
    counted.inexact === true ||
    bounds.unreadable.length > 0 ||
    bounds.partitions.some(({ undated }) => undated) ||
    counted.windows.some(({ head }) => head === "unknown") ||
    logWasCut(scope, facts);
  return {
    ...counted,
    scope,
    facts,
    segments,
    offsetRanges,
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
  const undecided = incomplete ? short : Math.min(short, valueOf(facts.justAfterWindow) ?? short);
  return { neverProduced: short - undecided, undecided };
}

function account(
  counted: Classified,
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
    altered: recordsIn(segments.filter(({ altered }) => altered)),
  };
  for (const { bucket, records } of segments) accounting[bucket] += records;
  return { ...accounting, total: sumOf(BUCKETS, (bucket) => accounting[bucket]) };
}
