import { isInTable, isMissing } from "@/lib/model/accounting";
import { sumOf } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import { type Placed, placed, shared } from "./placed";

// Once Kafka has deleted a record, a run has no id to look up and goes by the insert logs. Those show neither a replay
// nor where a row is, so a later run can know less than an earlier one did.

const overlapWith = (segments: Placed[], other: Run, counts: (met: Placed, own: Placed) => boolean): number => {
  const { meeting } = placed(other);
  return sumOf(segments, (own) => sumOf(meeting(own), (met) => (counts(met, own) ? shared(own, met) : 0)));
};

/** How many records `later` calls missing by the logs alone, though `earlier` found their rows. */
export function foundBefore(earlier: Run, later: Run): number {
  const byLogs = placed(later).segments.filter(({ bucket, method }) => isMissing(bucket) && method === "ledger");
  return overlapWith(byLogs, earlier, ({ bucket, method }) => isInTable(bucket) && method === "identity");
}

const isWrong = ({ bucket, duplicates }: Placed): boolean => bucket === "misplaced" || duplicates > 0;

export const hasWrongRows = (run: Run): boolean => placed(run).segments.some(isWrong);

/** Whether `later` has a word on each row that `earlier` found misplaced or duplicated. */
export function rechecksWrongRows(earlier: Run, later: Run): boolean {
  const wrong = placed(earlier).segments.filter(isWrong);
  const rechecked = (met: Placed): boolean => isWrong(met) || (met.method === "identity" && met.bucket !== "unknown");
  return overlapWith(wrong, later, rechecked) >= sumOf(wrong, ({ records }) => records);
}
