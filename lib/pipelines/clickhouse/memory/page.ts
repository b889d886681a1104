import { isMissing } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import type { Attempt } from "@/lib/model/facts/ledger";
import type { LedgerPage, PartitionSpan } from "@/lib/model/facts/memory";
import { distinct } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { MapSegment, PartitionMap } from "@/lib/model/offset-map";
import type { Scope } from "@/lib/model/scope";
import { loggedWindows } from "../classify/deleted-head";
import { partLogCovers } from "../ledger/batch-outcome";
import { coverageGapFinder } from "../ledger/coverage-gaps";
import { clipped, touching, united, without } from "./partition-spans";

export type PageContent = Omit<LedgerPage, "subject" | "run" | "readAt" | "masking" | "since">;

function spansOf(offsetMap: PartitionMap[], wanted: (segment: MapSegment) => boolean): PartitionSpan[] {
  return united(
    offsetMap.flatMap(({ partition, segments }) =>
      segments.filter(wanted).map(({ firstOffset, lastOffset }) => ({
        partition,
        start: BigInt(firstOffset),
        end: BigInt(lastOffset) + 1n,
      })),
    ),
  );
}

const isDecided = ({ bucket }: MapSegment): boolean => bucket !== "pending" && bucket !== "unknown";

/** The part of a run's ledger that will not change by itself: what it decided, and the inserts that it went by. */
export function pageOf(scope: Scope, facts: Facts, offsetMap: PartitionMap[]): PageContent | null {
  const ledger = valueOf(facts.ledger);
  if (!ledger || !facts.removals.ok) return null;
  const recalled = valueOf(facts.recalled);
  const decided = spansOf(offsetMap, isDecided);
  const seesAll = coverageGapFinder(facts, scope.timezone)(scope.fromMs) === null;
  // A partition that was dropped unseen holds rows that only `received` can name.
  const knowsPartitions = seesAll && facts.arrivals.ok && recalled?.received !== null;
  const proven = spansOf(offsetMap, ({ bucket, method }) => isMissing(bucket) && method === "ledger");
  const whole = seesAll ? decided : united([...proven, ...clipped(recalled?.whole ?? [], decided)]);
  const usable = ledger.offsetsRestarted ? [] : whole;
  const plain = ledger.offsetsRestarted ? [] : without(decided, ledger.doubtful);
  const attempts = touching(ledger.attempts, usable).map((attempt): Attempt =>
    partLogCovers(facts, attempt) ? { ...attempt, partsKnown: true } : attempt,
  );
  const queries = new Set(attempts.map(({ queryId }) => queryId));
  const arrived = (valueOf(facts.arrivals) ?? []).map(({ partitionId }) => partitionId);
  return {
    fromMs: scope.fromMs,
    toMs: scope.toMs,
    window: loggedWindows(scope, facts)
      .filter(({ head, start, end }) => head === "exact" || (head === "assumed" && start === end))
      .map(({ partition, start, end }) => ({ partition, start, end })),
    whole: usable,
    written: clipped(ledger.written, [...usable, ...plain]),
    doubtful: clipped(ledger.doubtful, usable),
    attempts,
    viewRuns: (valueOf(facts.viewRuns) ?? []).filter(({ queryId }) => queries.has(queryId)),
    removals: facts.removals.value,
    received: knowsPartitions ? distinct([...arrived, ...(recalled?.received ?? [])]) : null,
    ...(recalled?.counted && { counted: true }),
  };
}
