import { isInTable, isMissing } from "@/lib/model/accounting";
import { distinct, sumOf } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import { covers, overlaps } from "@/lib/model/time";
import { changeOf, hasArrived, missesReplay, ofUnproduced, type Counts } from "./compare";
import { withoutFailedReplays } from "./failed-replays";
import { indexed, overlaid, type RunSegment, type SegmentIndex } from "./segments";

/** What several runs of one pipeline say of each offset. Each segment names the run that it is from. */
export interface RecordStates {
  /** The word of the latest run that decided it. */
  latest: SegmentIndex;
  /** The same, but a record that was ever missing is shown as it was first found. */
  worst: SegmentIndex;
}

export const isWrong = ({ bucket, duplicates, altered }: RunSegment): boolean =>
  bucket === "misplaced" || duplicates > 0 || altered === true;

// Once Kafka has deleted a record, a run has no id to look up and goes by the insert logs. Those show neither a replay
// nor where a row is, so a later run can know less than an earlier one did.
function decides(later: RunSegment, earlier: RunSegment): boolean {
  if (earlier.bucket === "unknown") return true;
  if (later.bucket === "unknown" || missesReplay(earlier, later)) return false;
  if (isMissing(earlier.bucket)) return changeOf(earlier.bucket, later) !== "undecided";
  // A consumer that was rewound has yet to commit rows that are there.
  if (later.bucket === "pending") return !isInTable(earlier.bucket);
  // Only some of a large window's records have their values compared.
  const { compared = 0, byIdentity } = later.run.coverage;
  if (earlier.altered && !later.altered && isInTable(later.bucket) && compared < Math.min(byIdentity, later.records))
    return false;
  return !isWrong(earlier) || isWrong(later) || later.method === "identity";
}

/** `runs` are oldest first. */
export function recordStatesOf(runs: readonly Run[]): RecordStates {
  let [latest, everMissing] = [indexed([]), indexed([])];
  for (const later of withoutFailedReplays(runs)) {
    latest = overlaid(latest, later, decides);
    const missing = indexed(latest.segments.filter(({ bucket }) => isMissing(bucket)));
    everMissing = overlaid(everMissing, missing, () => false);
  }
  return { latest, worst: runs.length === 1 ? latest : overlaid(latest, everMissing, () => true) };
}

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
