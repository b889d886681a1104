import { isInTable, isMissing, missingIn } from "@/lib/model/accounting";
import { distinct, greatest, groupBy, sumOf } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import { overlapping } from "@/lib/model/span";
import { covers, overlaps } from "@/lib/model/time";
import { changeOf, hasArrived, missesReplay, ofUnproduced, type Counts } from "./compare";
import { indexed, overlaid, placed, without, type RunSegment, type SegmentIndex } from "./segments";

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

/** Finds a segment's pieces, of one record each, that lie at these places. */
function piecesAt(places: { log: string; offset: string }[]): (segment: RunSegment) => RunSegment[] {
  const offsets = groupBy(
    places.map(({ log, offset }) => ({ log, start: BigInt(offset), end: BigInt(offset) + 1n })),
    ({ log }) => log,
  );
  return (segment) =>
    overlapping(offsets.get(`${segment.topic}/${segment.partition}`) ?? [], segment).map(({ start, end }) => ({
      ...segment,
      start,
      end,
      records: 1,
    }));
}

/** A replay that fails leaves a second missing record for one row, often in another run's window. */
function withoutFailedReplays(runs: readonly Run[]): SegmentIndex[] {
  if (runs.length === 1) return [...placed(runs)];
  const firstSeen = new Map<string, { place: string; eventTime: string | null }[]>();
  return placed(runs).map((own, index) => {
    const { plan, window, offsetMap = [] } = runs[index] ?? {};
    const missing = (plan?.records ?? []).flatMap(
      ({ topic = offsetMap[0]?.topic, id, partition, offset, eventTime = null }) => {
        if (id === null || offset === null) return [];
        const log = `${topic}/${partition}`;
        return [{ id: `${topic}/${id}`, log, offset, eventTime, place: `${log}/${offset}` }];
      },
    );
    const repeats = missing.filter(({ id, place, eventTime }) => {
      const earlier = firstSeen.get(id) ?? [];
      const isSameEvent = (other: string | null): boolean => other === eventTime || other === null;
      return earlier.every((one) => one.place !== place) && earlier.some((one) => isSameEvent(one.eventTime));
    });
    const isRepeat = new Set(repeats);
    for (const record of missing.filter((one) => !isRepeat.has(one))) {
      firstSeen.set(record.id, [...(firstSeen.get(record.id) ?? []), record]);
    }
    // A plan names only so many records. Its others may be sent again too: with their old event times, or beside the named.
    const cutShort = runs
      .slice(0, index)
      .filter(
        (run) => run.plan?.recordsComplete === false && Date.parse(run.window.to) <= Date.parse(window?.from ?? ""),
      );
    const endMs = greatest(cutShort.map((run) => Date.parse(run.window.to))) ?? -Infinity;
    const [old, fresh] = [
      piecesAt(missing.filter(({ eventTime }) => eventTime !== null && Date.parse(eventTime) < endMs)),
      piecesAt(missing.filter(({ eventTime }) => eventTime !== null && Date.parse(eventTime) >= endMs)),
    ];
    let unnamed = sumOf(cutShort, (run) => missingIn(run.accounting) - (run.plan?.records.length ?? 0));
    if (repeats.length === 0 && unnamed <= 0) return own;
    const repeatsIn = piecesAt(repeats);
    return indexed(
      own.segments.flatMap((whole) => {
        if (!isMissing(whole.bucket)) return [whole];
        return without(whole, repeatsIn(whole)).flatMap((one) => {
          const undecided = (repeats.length > 0 ? without(one, fresh(one)) : old(one)).flatMap((piece) => {
            const records = Math.min(piece.records, unnamed);
            unnamed -= records;
            const end = piece.end - BigInt(piece.records - records);
            return records > 0 ? [{ ...piece, end, records, bucket: "unknown" as const }] : [];
          });
          return [...without(one, undecided), ...undecided];
        });
      }),
    );
  });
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
