import type { FieldMapping } from "@/lib/model/pipeline";
import type { Plan, PlanRecord } from "@/lib/model/plan";
import { idTable, toCsv } from "./csv";

export function rangesCsv({ ranges }: Plan): string {
  return toCsv(
    ["topic", "partition", "first_offset", "last_offset", "records", "bucket", "source", "until"],
    ranges.map(({ topic, partition, firstOffset, lastOffset, records, bucket, source, until }) => [
      topic,
      partition,
      firstOffset,
      lastOffset,
      records,
      bucket,
      source,
      until,
    ]),
  );
}

/** A line with no id would make the file useless as a list of ids. The ranges cover those records. */
export function recordsWithIds({ records }: Plan): (PlanRecord & { id: string })[] {
  return records.filter((record): record is PlanRecord & { id: string } => record.id !== null);
}

export function idsCsv(plan: Plan, identity: FieldMapping[] | null): string {
  return idTable(recordsWithIds(plan), identity, {
    kafka_partition: ({ partition }) => partition,
    kafka_offset: ({ offset }) => offset,
    bucket: ({ bucket }) => bucket,
    source: ({ source }) => source,
  });
}
