import { BUCKET_LABELS, BUCKETS, type Accounting } from "@/lib/model/accounting";
import type { Comparison, ConfigChanges } from "@/lib/model/comparison";
import { formatCount, plural } from "@/lib/wording/count";
import { describeTopic } from "@/lib/wording/failover";
import { ONGOING_LABELS, recoverableShares, REPLAY_SOURCE_LABELS } from "@/lib/wording/plan";
import { blocks, list, prose, table, text } from "../markdown";
import { shortTable, worstOf, type Chapter } from "./chapter";

const LABELS: Record<keyof Accounting, string> = { ...BUCKET_LABELS, total: "total", duplicates: "duplicate rows" };

function countsTable(columns: [heading: string, counts: Accounting | null][]): string {
  const rows = (["total", ...BUCKETS, "duplicates"] as const)
    .filter((key) => key === "total" || columns.some(([, counts]) => counts?.[key]))
    .map((key) => [LABELS[key], ...columns.map(([, counts]) => (counts ? formatCount(counts[key]) : "not known"))]);
  return table(["Records", ...columns.map(([heading]) => heading)], rows);
}

export function impactOf(chapter: Chapter): string {
  const worst = worstOf(chapter);
  const { latest } = chapter;
  const { plan } = latest;
  const ranges = worst.ranges.map(({ partition, firstOffset, lastOffset, bucket, ...place }) => [
    describeTopic(place),
    String(partition),
    `${firstOffset} to ${lastOffset}`,
    BUCKET_LABELS[bucket],
  ]);
  return blocks(
    worst !== latest && `At its worst, in run ${text(worst.id)}: ${prose(worst.verdict.headline)}`,
    countsTable([["Count", worst.accounting]]),
    shortTable(["Topic", "Partition", "Offsets", "Outcome"], ranges),
    plan &&
      list([
        `Still happening? ${ONGOING_LABELS[plan.ongoing.answer]}. ${prose(plan.ongoing.detail)}`,
        ...recoverableShares(plan, latest).map(
          ({ source, records, deadline }) =>
            `${plural(records, "record")} to get back from ${REPLAY_SOURCE_LABELS[source]}. ${text(deadline)}`,
        ),
      ]),
  );
}

function configOf(config: ConfigChanges | null): string {
  if (config === null) return "The connector's config could not be compared, because a run did not read it.";
  const rows = config.changes.map(({ key, before, after }) => [key, before ?? "(not set)", after ?? "(not set)"]);
  return blocks(
    rows.length > 0
      ? table(["Connector setting", "Before", "After"], rows)
      : "No connector setting was seen to change.",
    config.hiddenKeys > 0 && `A change in ${plural(config.hiddenKeys, "hidden setting")} would not be seen.`,
  );
}

export function beforeAndAfterOf({ comparison }: { comparison: Comparison | null }): string {
  if (comparison === null) return "There is no earlier run of this window to compare with.";
  const { summary, before, after, config } = comparison;
  return blocks(
    text(summary),
    countsTable([
      [`Before (run ${before.id})`, before.accounting],
      [`After (run ${after.id})`, after.accounting],
    ]),
    configOf(config),
  );
}
