import { missingIn } from "@/lib/model/accounting";
import type { Comparison } from "@/lib/model/comparison";
import { greatest } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import { compareRuns } from "./compare";
import { foundBefore, hasWrongRows, rechecksWrongRows } from "./sight";

/** One window of one pipeline, as its newest run sees it. */
export interface Period {
  run: Run;
  /** The runs that it supersedes, oldest first. */
  earlier: Run[];
}

/** An earlier run that found records missing, and what has become of them. */
export interface Loss {
  found: Run;
  /** With the first run that showed them all to be back, or else with the newest. */
  comparison: Comparison;
  repaired: boolean;
}

type Asked = Pick<Run, "pipeline" | "window">;

export function covers(later: Asked, earlier: Asked): boolean {
  return (
    later.pipeline === earlier.pipeline &&
    Date.parse(later.window.from) <= Date.parse(earlier.window.from) &&
    Date.parse(later.window.to) >= Date.parse(earlier.window.to)
  );
}

/** How many of the records that the newest run calls missing are known to be back. */
export function wronglyMissing({ run, earlier }: Period): number {
  return greatest(earlier.map((before) => foundBefore(before, run))) ?? 0;
}

/** A run is superseded only by one that covers its whole window, so a clean run of another hour hides nothing. */
export function periodsOf(runs: readonly Run[]): Period[] {
  // A run whose only news is a loss that it could not see repaired must not undo the repair.
  const oldestFirst = runs.filter((run, index) => {
    const earlier = runs.slice(0, index).filter((before) => covers(before, run));
    const missing = missingIn(run.accounting);
    return missing === 0 || wronglyMissing({ run, earlier }) < missing;
  });
  return oldestFirst.flatMap((run, index) =>
    oldestFirst.slice(index + 1).some((later) => covers(later, run))
      ? []
      : [{ run, earlier: oldestFirst.slice(0, index).filter((earlier) => covers(run, earlier)) }],
  );
}

/** The largest first. */
export function lossesOf({ run, earlier }: Period): Loss[] {
  return earlier
    .flatMap((found, index): Loss[] => {
      if (missingIn(found.accounting) === 0) return [];
      const isRepair = ({ recovered, missingBefore }: Comparison): boolean => recovered === missingBefore;
      for (const later of earlier.slice(index + 1)) {
        if (!covers(later, found) || missingIn(later.accounting) > 0) continue;
        const comparison = compareRuns(found, later);
        if (isRepair(comparison)) return [{ found, comparison, repaired: true }];
      }
      const comparison = compareRuns(found, run);
      return [{ found, comparison, repaired: isRepair(comparison) }];
    })
    .sort((a, b) => b.comparison.missingBefore - a.comparison.missingBefore);
}

/** An earlier run whose misplaced or duplicated rows no later run has looked at again. */
export function uncheckedFaultOf({ run, earlier }: Period): Run | null {
  const isOpen = (found: Run, index: number): boolean =>
    hasWrongRows(found) && ![...earlier.slice(index + 1), run].some((later) => rechecksWrongRows(found, later));
  return earlier.findLast(isOpen) ?? null;
}

/** The earlier run to set beside the newest: the first with the most missing, or with none missing the latest. */
export function baselineOf({ earlier }: Period): Run | null {
  const [worst] = earlier.toSorted((a, b) => missingIn(b.accounting) - missingIn(a.accounting));
  return worst && missingIn(worst.accounting) > 0 ? worst : (earlier.at(-1) ?? null);
}
