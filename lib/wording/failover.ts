import type { Failover, FailoverGroup, Resume } from "@/lib/model/failover";
import { distinct, sumOf } from "@/lib/model/grouping";
import type { Range } from "@/lib/model/offset-map";
import { formatCount, plural } from "./count";

export const FAILOVER_LABELS: Record<Failover["answer"], string> = {
  safe: "Safe",
  manual: "Needs a step first",
  unsafe: "Not safe",
  unknown: "Cannot tell",
};

export const RESUME_LABELS: Record<Resume, string> = {
  group: "synced offset",
  checkpoint: "checkpoint",
  reset: "auto.offset.reset",
  unknown: "not known",
};

/** Null where it is not known. One that is not exact is an upper bound. */
export type Total = { count: number; exact: boolean } | null;

export function totalOf<Key extends string>(
  rows: readonly (Record<Key, number | null> & { exact: boolean })[],
  key: Key,
): Total {
  if (rows.some((row) => row[key] === null)) return null;
  const count = sumOf(rows, (row) => row[key] ?? 0);
  return { count, exact: count === 0 || rows.every(({ exact }) => exact) };
}

export function describeCount(total: Total): string {
  return total ? `${total.exact ? "" : "up to "}${formatCount(total.count)}` : "not known";
}

export function describeRecords(total: Total): string {
  if (!total) return "an unknown number of records";
  return total.count === 0 ? "no records" : `${total.exact ? "" : "up to "}${plural(total.count, "record")}`;
}

/** What a failover would do to one group, as a sentence with no subject. */
export function describeGroup({ partitions }: FailoverGroup): string {
  if (partitions.length === 0) return "No commit on the source was found, so nothing was checked.";
  const sentences = distinct(partitions.map(({ resume }) => resume)).map((resume) => {
    const own = partitions.filter((row) => row.resume === resume);
    const where = own.length < partitions.length ? ` in ${plural(own.length, "partition")}` : "";
    const [reread, skipped] = [describeRecords(totalOf(own, "reread")), describeRecords(totalOf(own, "skipped"))];
    if (resume === "unknown") return `Its position on the target could not be read${where}.`;
    return resume === "reset"
      ? `Has no position on the target${where}: \`earliest\` would redo ${reread}, and \`latest\` would skip ${skipped}.`
      : `${resume === "group" ? "Would resume from its offset on the target" : "With its checkpoints applied, would resume"}${where}, reread ${reread} and skip ${skipped}.`;
  });
  const missing = sumOf(partitions, (row) => row.missing);
  if (missing > 0) sentences.push(`The target lacks ${plural(missing, "record")} that it has yet to read.`);
  return sentences.join(" ");
}

export function describeUncopied({ uncopied }: Failover): string {
  const total = uncopied.length > 0 ? totalOf(uncopied, "records") : null;
  if (!total) return "How many records have yet to be copied is not known.";
  return total.count === 0 ? "The mirror has caught up with the source." : `Not yet copied: ${describeRecords(total)}.`;
}

/** Offsets mean nothing without their cluster, so a range on a mirror's source names it. */
export function describeTopic({ topic, cluster }: Pick<Range, "topic" | "cluster">): string {
  return cluster === undefined ? topic : `${topic} on ${cluster}`;
}

export const FAILOVER_COLUMNS: readonly string[] = [
  "Partition",
  "Reread",
  "Skipped",
  "Not yet copied",
  "Source commit",
  "Resumes from",
  "Target offset",
];

/** A row of text for each of the group's partitions, under `FAILOVER_COLUMNS`. */
export function failoverRows({ uncopied }: Failover, { partitions }: FailoverGroup): string[][] {
  return partitions.map((row) => {
    const under = (policy: string): string => (row.resume === "reset" && row.reread !== null ? ` if ${policy}` : "");
    const waiting = uncopied.filter(({ partition }) => partition === row.partition);
    return [
      String(row.partition),
      describeCount(totalOf([row], "reread")) + under("earliest"),
      describeCount(totalOf([row], "skipped")) + under("latest"),
      describeCount(totalOf(waiting, "records")),
      row.committed,
      RESUME_LABELS[row.resume],
      row.resumeOffset ?? "none",
    ];
  });
}
