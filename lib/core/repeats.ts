import type { TopicRecord } from "@/lib/model/facts/records";

// Nobody notices a bad record and mends it this quickly.
const SAME_SEND_MS = 100;

/** For two records with one id: whether the later is the earlier sent again, as it was or mended. */
export function isSentAgain(earlier: TopicRecord, later: TopicRecord): boolean {
  if (earlier.digest === later.digest) return true;
  if (Math.abs(later.timestampMs - earlier.timestampMs) < SAME_SEND_MS) return false;
  return earlier.misfit !== null && (earlier.eventMs === null || earlier.eventMs === later.eventMs);
}

/** Of records with one id, oldest first, those that should each make a row. A mended copy stands for its original. */
export function withoutRepeats(records: TopicRecord[]): TopicRecord[] {
  const contents = new Set<number>();
  // The changes of one row can return to the same bytes, and each of them counts.
  const firsts = records.filter(({ digest, version }) => version || contents.size < contents.add(digest).size);
  return firsts.filter((record, index) => {
    const next = firsts[index + 1];
    return !(record.misfit && next && isSentAgain(record, next));
  });
}
