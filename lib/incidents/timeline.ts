import { isMissing, MISSING_BUCKETS } from "@/lib/model/accounting";
import { groupBy, least } from "@/lib/model/grouping";
import type { IncidentEvent, TimelineEntry } from "@/lib/model/incident";
import type { Run } from "@/lib/model/run";
import type { RunStatus, RunSummary } from "@/lib/model/run-state";
import { firstIndex } from "@/lib/model/span";
import { periodsOf } from "./periods";

const UNFINISHED: Record<Exclude<RunStatus, "finished">, string> = {
  running: "A run is under way.",
  cancelled: "A run was cancelled.",
  interrupted: "A run was interrupted.",
  failed: "A run could not be finished.",
};

const shownBy = (runId: string, kind: TimelineEntry["kind"], at: string, text: string): TimelineEntry => ({
  at: new Date(at).toISOString(),
  kind,
  text,
  runId,
  event: null,
});

/** From the missing records' own times where the run kept the first of each range, and else from its chart. */
export function firstLossIn(run: Run): TimelineEntry[] {
  const kept = groupBy(run.records, ({ topic = "", partition, offset }) => `${topic}/${partition}/${offset}`);
  const times = run.ranges
    .filter(({ bucket }) => isMissing(bucket))
    .map(
      ({ topic, partition, firstOffset }) =>
        kept.get(`${run.topics ? topic : ""}/${partition}/${firstOffset}`)?.[0]?.timestamp,
    );
  const firstMs = times.includes(undefined) ? null : least(times.map((time) => Date.parse(time ?? "")));
  if (firstMs !== null) {
    return [shownBy(run.id, "first-loss", new Date(firstMs).toISOString(), "The first missing record was produced.")];
  }
  if (run.outcome !== "rows-missing") return [];
  const bin = run.timeline.find(({ counts }) => MISSING_BUCKETS.some((bucket) => counts[bucket]));
  return [shownBy(run.id, "first-loss", bin?.from ?? run.window.from, "The first loss came at this time or later.")];
}

function repairsIn(finished: readonly Run[]): TimelineEntry[] {
  return periodsOf(finished).flatMap(({ comparison, foundBy, runs }) => {
    if (comparison.recovered === 0 || comparison.recovered < comparison.missingBefore) return [];
    const lastLoss = runs.findLastIndex((run) => foundBy.includes(run));
    // Folding the runs again for each of them would cost the square of their number.
    const isRepaired = (run: Run): boolean =>
      periodsOf(runs.slice(0, runs.indexOf(run) + 1)).every(
        (then) => then.comparison.recovered === then.comparison.missingBefore,
      );
    const later = runs.slice(lastLoss + 1);
    const first = later[firstIndex(later, isRepaired)];
    return first ? [shownBy(first.id, "repair", first.finishedAt, comparison.summary)] : [];
  });
}

const byTime = (a: TimelineEntry, b: TimelineEntry): number => Date.parse(a.at) - Date.parse(b.at);

/** Oldest first, as both lists of runs must be. */
export function timelineOf(
  runs: readonly RunSummary[],
  finished: readonly Run[],
  events: readonly IncidentEvent[],
): TimelineEntry[] {
  const detection = finished.find(({ outcome }) => outcome !== "all-accounted-for" && outcome !== "cannot-tell");
  return [
    ...finished.flatMap(firstLossIn).sort(byTime).slice(0, 1),
    ...finished.map((run) =>
      shownBy(run.id, run === detection ? "detection" : "run", run.finishedAt, run.verdict.headline),
    ),
    ...runs.flatMap(({ id, status, startedAt }) =>
      status === "finished" ? [] : [shownBy(id, "run", startedAt, UNFINISHED[status])],
    ),
    ...repairsIn(finished),
    ...events.map(({ at, kind, text, ...event }) => ({ at, kind, text, runId: null, event })),
  ].sort(byTime);
}
