import { least } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Case } from "./case";
import { groupIsEmpty } from "./consumer-position";
import type { Segment } from "./segments";

export const waitingIn = ({ segments }: Case): Segment[] => segments.filter((segment) => segment.reason === "waiting");

/** The waiting records of partitions in which one has waited longer than normal flight takes. */
export function overdueIn(investigated: Case): Segment[] {
  const { facts, scope } = investigated;
  const waiting = waitingIn(investigated);
  const limitMs = facts.nowMs - scope.limits.stalledAfterMs;
  const late = new Set(
    waiting.filter(({ firstMs }) => firstMs !== null && firstMs < limitMs).map(({ partition }) => partition),
  );
  return waiting.filter(({ partition }) => late.has(partition));
}

export function commitMoved({ facts }: Case, partition: number): boolean {
  const samples = (valueOf(facts.commits) ?? []).map((sample) => sample.committed.get(partition) ?? 0n);
  return (samples.at(-1) ?? 0n) > (samples[0] ?? 0n);
}

export const oldestMs = (segments: Segment[]): number | null => least(segments.map((segment) => segment.firstMs));

/** Whether the pending records are held up, and not merely in flight. */
export function isDelayed(investigated: Case): boolean {
  const { facts, segments } = investigated;
  const waiting = waitingIn(investigated);
  const blocked =
    investigated.halted === true || groupIsEmpty(facts) || waiting.some(({ attempt }) => attempt?.ending === "failed");
  return (
    (blocked && waiting.length > 0) ||
    overdueIn(investigated).length > 0 ||
    segments.some(({ reason }) => reason === "queued" || reason === "replay-waiting") ||
    investigated.heldUp === true
  );
}
