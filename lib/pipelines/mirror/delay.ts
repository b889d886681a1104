import type { Facts } from "@/lib/model/facts";
import { greatest, groupBy } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Backlog } from "./classify/partitions";
import type { MirrorCase } from "./classify/window";

/** How long the target is watched for a waiting record. A mirror at work needs a second or two. */
export const WATCH_MS = 10_000;
const SHORTEST_SILENCE_MS = 8000;
const CROSSING_MS = 3000;

/** When the target was last looked at. */
export const lookedAtMs = (facts: Facts): number => valueOf(facts.mirrorWatch)?.toMs ?? facts.nowMs;

/** Null where no heartbeat has been copied. */
export function heartbeatOf(facts: Facts): { lastMs: number; silent: boolean } | null {
  const beats = valueOf(facts.heartbeats)?.entries ?? [];
  const lastMs = greatest(beats.map(({ sentMs }) => sentMs));
  if (lastMs === null) return null;
  const flows = groupBy(beats, ({ sourceAlias, targetAlias }) => `${sourceAlias} ${targetAlias}`);
  const pauses = [...flows.values()]
    .flatMap((own) => own.slice(1).map(({ sentMs }, index) => sentMs - (own[index]?.sentMs ?? sentMs)))
    .sort((a, b) => a - b);
  const usualMs = pauses[pauses.length >> 1] ?? 0;
  return { lastMs, silent: lookedAtMs(facts) - lastMs > Math.max(SHORTEST_SILENCE_MS, 1.25 * usualMs + CROSSING_MS) };
}

export const lastSyncMs = (facts: Facts): number | null =>
  greatest((valueOf(facts.offsetSyncs)?.entries ?? []).map(({ atMs }) => atMs));

export interface HoldUp {
  /** `no-copy`: the target has no such topic. `stopped`: no sign of life. `behind`: alive, and too late with these. */
  kind: "no-copy" | "stopped" | "behind";
  backlogs: Backlog[];
}

/** Null where all that waits is in normal flight. */
export function holdUpOf({ crossing, facts, scope }: Pick<MirrorCase, "crossing" | "facts" | "scope">): HoldUp | null {
  const waiting = crossing.backlogs.filter(({ records }) => records !== null && records > 0);
  if (waiting.length === 0) return null;
  if (valueOf(facts.mirrorTarget)?.exists === false) return { kind: "no-copy", backlogs: waiting };

  const watch = valueOf(facts.mirrorWatch);
  const watched = watch !== null && watch.toMs - watch.fromMs >= WATCH_MS;
  if (watched && watch.moved.length === 0) {
    const alive = heartbeatOf(facts)?.silent === false || (lastSyncMs(facts) ?? 0) > watch.fromMs;
    if (!alive) return { kind: "stopped", backlogs: waiting };
  }
  const late = waiting.filter(({ partition, oldestMs }) => {
    const waitedMs = oldestMs === null ? 0 : lookedAtMs(facts) - oldestMs;
    // One task can fail while the others, and the heartbeats, go on.
    const stuck = watched && !watch.moved.includes(partition);
    return stuck || waitedMs > scope.limits.stalledAfterMs;
  });
  return late.length > 0 ? { kind: "behind", backlogs: late } : null;
}

/** Whether records are held up at the mirror, and not merely in flight. */
export function mirrorHoldsUp(investigated: Pick<MirrorCase, "crossing" | "facts" | "scope">): boolean {
  const held = new Set(holdUpOf(investigated)?.backlogs.map(({ partition }) => partition));
  return investigated.crossing.ruled.some(({ reason, partition }) => reason === "uncopied" && held.has(partition));
}
