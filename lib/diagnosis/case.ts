import { BUCKETS, type Accounting } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import type { ListedId } from "@/lib/model/facts/records";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Recovery } from "@/lib/model/run";
import type { Scope } from "@/lib/model/scope";
import { recoveryOf } from "./recovery";
import { recordsIn, segmentsOf, type Segment } from "./segments";
import { tally, type Tally } from "./tally";

/** The facts and the accounting made from them: what every rule looks at. */
export interface Case extends Tally {
  scope: Scope;
  facts: Facts;
  segments: Segment[];
  /** Null where not even the window's offsets are known. */
  accounting: Accounting | null;
  /** Whether the window may hold records that the accounting does not. */
  incomplete: boolean;
  recovery: Recovery | null;
}

export function buildCase(scope: Scope, facts: Facts): Case {
  const counted = tally(scope, facts);
  const segments = segmentsOf(counted.entries);
  const bounds = valueOf(facts.bounds);
  const known = bounds !== null && bounds.partitions.length > 0;
  const incomplete = !known || bounds.unreadable.length > 0 || counted.windows.some(({ head }) => head === "unknown");
  const accounting = known ? account(counted, segments, upstreamShortfall(scope, facts, segments, incomplete)) : null;
  return { ...counted, scope, facts, segments, accounting, incomplete, recovery: recoveryOf(segments, facts) };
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
      undecided: listedAs(facts, "unfit", "undecided").length,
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
    byDesign: counted.spared,
    removed: 0,
    lost: 0,
    neverProduced: upstream.neverProduced,
    unknown: upstream.undecided,
    duplicates: counted.strayRows + sumOf(segments, (segment) => segment.duplicates),
  };
  for (const { bucket, records } of segments) accounting[bucket] += records;
  accounting.present -= counted.spared;
  return { ...accounting, total: sumOf(BUCKETS, (bucket) => accounting[bucket]) };
}
