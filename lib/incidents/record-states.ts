import { isInTable, isMissing } from "@/lib/model/accounting";
import { groupBy } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import { overlapping } from "@/lib/model/span";
import { changeOf, missesReplay } from "./compare";
import { indexed, overlaid, placed, without, type Placed, type PlacedRun } from "./placed";

/** What several runs of one pipeline say of each offset. Each segment names the run that it is from. */
export interface RecordStates {
  /** The word of the latest run that decided it. */
  latest: PlacedRun;
  /** The same, but a record that was ever missing is shown as it was first found. */
  worst: PlacedRun;
}

export const isWrong = ({ bucket, duplicates }: Placed): boolean => bucket === "misplaced" || duplicates > 0;

// Once Kafka has deleted a record, a run has no id to look up and goes by the insert logs. Those show neither a replay
// nor where a row is, so a later run can know less than an earlier one did.
function decides(later: Placed, earlier: Placed): boolean {
  if (earlier.bucket === "unknown") return true;
  if (later.bucket === "unknown" || missesReplay(earlier, later)) return false;
  if (isMissing(earlier.bucket)) return changeOf(earlier.bucket, later) !== "undecided";
  // A consumer that was rewound has yet to commit rows that are there.
  if (later.bucket === "pending") return !isInTable(earlier.bucket);
  return !isWrong(earlier) || isWrong(later) || later.method === "identity";
}

/** A replay that fails leaves a second missing record for one row, often in another run's window. */
function withoutFailedReplays(runs: readonly Run[]): PlacedRun[] {
  const firstSeen = new Map<string, { place: string; eventTime: string | null }[]>();
  return placed(runs).map((own, index) => {
    const missing = (runs[index]?.plan?.records ?? []).flatMap(({ id, partition, offset, eventTime = null }) =>
      id === null || offset === null ? [] : [{ id, partition, offset, eventTime, place: `${partition}/${offset}` }],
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
    if (repeats.length === 0) return own;
    const offsets = groupBy(
      repeats.map(({ partition, offset }) => ({ partition, start: BigInt(offset), end: BigInt(offset) + 1n })),
      ({ partition }) => partition,
    );
    const repeatsIn = (segment: Placed): Placed[] =>
      overlapping(offsets.get(segment.partition) ?? [], segment).map(({ start, end }) => ({
        ...segment,
        start,
        end,
        records: 1,
      }));
    return indexed(own.segments.flatMap((one) => (isMissing(one.bucket) ? without(one, repeatsIn(one)) : [one])));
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
  return { latest, worst: overlaid(latest, everMissing, () => true) };
}
