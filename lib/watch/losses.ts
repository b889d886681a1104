import { isMissing, missingIn } from "@/lib/model/accounting";
import { groupBy, sumOf } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import { spanOf, subtract, totalSize, unite, type Span } from "@/lib/model/span";
import type { OpenWindow, ReportedRange } from "@/lib/model/watch-state";

const MOST_RANGES_PER_LOG = 200;

export interface NewLosses {
  /** Whether anything is missing that was not reported before. */
  any: boolean;
  records: number;
  ranges: ReportedRange[];
  reported: OpenWindow["reported"];
}

const reportedSpan = ({ first, next }: ReportedRange): Span => ({ start: BigInt(first), end: BigInt(next) });

/** Records are gone, and nothing says how many. */
function hasUncountedLoss({ outcome, accounting, stages }: Run): boolean {
  const cut = stages.some(({ findings }) =>
    findings.some(({ rule, when }) => rule === "kafka.log-cut" && when === "window"),
  );
  return cut || (outcome === "rows-missing" && missingIn(accounting) === 0);
}

/** Keeps the state small. The offsets between the oldest ranges then count as reported too: their windows are past. */
function few(spans: Span[]): Span[] {
  const [first] = spans;
  const lastJoined = spans.at(-MOST_RANGES_PER_LOG);
  return first && lastJoined ? [{ ...first, end: lastJoined.end }, ...spans.slice(1 - MOST_RANGES_PER_LOG)] : spans;
}

/** What a run found missing over and above what earlier checks did. */
export function newLossesIn(run: Run, known: ReportedRange[], before: OpenWindow["reported"] | null): NewLosses {
  // Its id tells a recreated topic's offsets apart. A check that cannot read it must not take reported ones for another's.
  const topicIds = new Map([
    ...known.map(({ log }) => JSON.parse(log) as [string | null, string]).map(([id, topic]) => [topic, id] as const),
    ...run.offsetMap.flatMap(({ topic, topicId }) => (topicId ? [[topic, topicId] as const] : [])),
  ]);
  const missing = groupBy(
    run.ranges.filter(({ bucket }) => isMissing(bucket)),
    ({ cluster, topic, partition }) => JSON.stringify([cluster ?? topicIds.get(topic) ?? null, topic, partition]),
  );
  const earlier = groupBy(known, ({ log }) => log);
  const logs = [...missing].map(([log, ranges]) => {
    const spans = ranges.map(spanOf);
    const told = (earlier.get(log) ?? []).map(reportedSpan);
    return { log, size: totalSize(spans), fresh: totalSize(subtract(spans, told)), all: unite([...told, ...spans]) };
  });
  const neverProduced = run.accounting?.neverProduced ?? 0;
  const moreUnproduced = Math.max(0, neverProduced - (before?.neverProduced ?? 0));
  const [size, fresh] = [sumOf(logs, (log) => log.size), sumOf(logs, (log) => log.fresh)];
  // An offset can be a marker, or a message of many rows.
  const records = fresh === 0 ? 0 : Math.ceil(((missingIn(run.accounting) - neverProduced) * fresh) / size);
  const uncounted = hasUncountedLoss(run);
  return {
    any: fresh + moreUnproduced > 0 || (uncounted && !before?.uncounted),
    records: records + moreUnproduced,
    ranges: [
      ...known.filter(({ log }) => !missing.has(log)),
      ...logs.flatMap(({ log, all }) =>
        few(all).map(({ start, end }) => ({ log, first: String(start), next: String(end), at: run.finishedAt })),
      ),
    ],
    reported: {
      neverProduced: Math.max(neverProduced, before?.neverProduced ?? 0),
      uncounted: uncounted || before?.uncounted === true,
    },
  };
}
