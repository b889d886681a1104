import { distinct, sumOf } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import { covers, overlaps } from "@/lib/model/time";
import { hasArrived, ofUnproduced, type Counts } from "./compare";

/** Records that never reached Kafka, over several runs. */
export interface Unproduced extends Counts {
  /** The runs that have the latest word on those that are still missing. */
  runs: Run[];
}

interface Shortfall {
  run: Run;
  was: number;
  now: number;
}

/** Counts name no records. Where two windows overlap, both may lack the same ones, so only the greater is sure. */
function withCount(known: Shortfall[], run: Run): Shortfall[] {
  const count = run.journeys ? 0 : (run.accounting?.neverProduced ?? 0);
  const updated = known.map((own) => ({ ...own, now: Math.max(0, own.now - ofUnproduced(own.run, run).recovered) }));
  const met = count === 0 ? [] : updated.filter((own) => overlaps(own.run, run));
  if (count === 0 || met.some((own) => own.now > count && !covers(run, own.run))) return updated;
  const was = Math.max(
    count,
    sumOf(met, (own) => own.was),
  );
  return [...updated.filter((own) => !met.includes(own)), { run, was, now: count }];
}

/** They have no offsets, so they are followed by id, or else by upstream's count. `runs` are oldest first. */
export function unproducedIn(runs: readonly Run[]): Unproduced {
  const ids = new Map<string, Shortfall>();
  let counts: Shortfall[] = [];
  for (const run of runs) {
    counts = withCount(counts, run);
    for (const journey of run.journeys ?? []) {
      if (journey.bucket === "neverProduced") ids.set(journey.id, { run, was: 1, now: 1 });
      else if (ids.has(journey.id) && hasArrived(journey)) ids.set(journey.id, { run, was: 1, now: 0 });
      // It is in Kafka now, and is counted there.
      else if (journey.kafka && journey.bucket !== null && journey.bucket !== "unknown") ids.delete(journey.id);
    }
    // Ids say which records a count was short of.
    const named = run.journeys ? (run.accounting?.neverProduced ?? 0) : 0;
    if (named > 0) counts = counts.filter((own) => own.now > named || !covers(run, own.run));
  }
  const all = [...ids.values(), ...counts];
  return {
    stillMissing: sumOf(all, ({ now }) => now),
    recovered: sumOf(all, ({ was, now }) => was - now),
    runs: distinct(all.filter(({ now }) => now > 0).map(({ run }) => run)),
  };
}
