import { HEALTH_LABELS, HEALTHS, type EstateStatus, type PipelineHealth } from "@/lib/model/health";
import { sumOf } from "@/lib/model/grouping";
import { formatCount, listed, plural } from "./count";
import { formatDuration } from "./time";

/** "30 pipelines: 1 failing, 2 degraded and 27 OK". */
export function describeEstate({ counts }: Pick<EstateStatus, "counts">): string {
  const parts = HEALTHS.filter((health) => counts[health] > 0).map(
    (health) => `${formatCount(counts[health])} ${health === "ok" ? HEALTH_LABELS.ok : health}`,
  );
  return [plural(sumOf(Object.values(counts), Number), "pipeline"), listed(parts)].filter(Boolean).join(": ");
}

/** From one instant to another, in whole seconds at the least. */
export const formatAge = (from: string, to: string): string =>
  formatDuration(1000 * Math.max(1, Math.round((Date.parse(to) - Date.parse(from)) / 1000)));

export const describeSince = ({ since, isFirstSeen }: PipelineHealth, at: string): string =>
  `${isFirstSeen ? "≥ " : ""}${formatAge(since, at)}`;

export const describeLag = ({ lag, lagTrend }: PipelineHealth): string =>
  lag === null ? "" : formatCount(lag) + (lag > 0 && lagTrend ? `, ${lagTrend}` : "");
