import type { Collection } from "@/lib/kafka/collection";
import { spanCount, type Spans } from "@/lib/kafka/topic/collect-records";
import type { PartitionBounds } from "@/lib/model/facts/kafka";
import { allRecords, type RecordsRead, type TopicRecord } from "@/lib/model/facts/records";
import { valueOf, type Observed } from "@/lib/model/observed";
import { intersect, subtract, type Span } from "@/lib/model/span";
import { formatCount } from "@/lib/wording/count";

// Upstream stamps an event a little before Kafka does, so most ids from outside the window are next to its edges.
const NEAR_RECORDS = 200_000;

/** Reads the spans, and holds only the records that it `keeps`. */
export type ReadKeeping = (
  title: string,
  spans: Spans,
  keeps: (record: TopicRecord) => boolean,
) => Promise<Observed<RecordsRead>>;

export interface FoundOutside {
  records: Map<string, TopicRecord>;
  /** Why an id that was not found may be in the topic all the same. */
  shortfall: RecordsRead["shortfall"];
  evidence: string[];
}

/** Searches what the topic retains outside the window, until every id is found: next to the window first. */
export async function findOutsideWindow(
  { scope, facts }: Collection,
  ids: string[],
  read: ReadKeeping,
): Promise<FoundOutside> {
  const found: FoundOutside = { records: new Map(), shortfall: null, evidence: [] };
  const partitions = valueOf(facts.bounds)?.partitions ?? [];
  const reach = BigInt(Math.ceil(NEAR_RECORDS / (2 * Math.max(1, partitions.length))));
  const outside = (own: PartitionBounds): Span[] =>
    subtract([{ start: own.logStart, end: own.highWatermark }], [{ start: own.windowStart, end: own.windowEnd }]);
  const near = (own: PartitionBounds): Span[] => [{ start: own.windowStart - reach, end: own.windowEnd + reach }];
  const open = new Set(ids);
  const keeps = ({ id, aborted, undecoded }: TopicRecord): boolean => {
    if (undecoded?.hides === "row") {
      const { reason, remedy } = undecoded.problem;
      found.shortfall ??= { reason: `A record outside the window could not be decoded. ${reason}`, remedy };
    }
    return id !== null && !aborted && open.delete(id);
  };

  for (const [title, part] of [
    ["Records around the window", intersect],
    ["The rest of the topic", subtract],
  ] as const) {
    const spans: Spans = new Map(partitions.map((own) => [own.partition, part(outside(own), near(own))]));
    if (open.size === 0 || spanCount(spans) === 0) continue;
    if (part === subtract && spanCount(spans) > scope.limits.maxScannedRecords) {
      found.shortfall ??= {
        reason: `The topic retains ${formatCount(spanCount(spans))} more records, which is more than one run may read.`,
        remedy: "Raise `limits.maxScannedRecords`, or look in the producer's log for these ids.",
      };
      break;
    }
    const result = await read(title, new Map([...spans].filter(([, own]) => own.length > 0)), keeps);
    found.evidence.push(...result.evidence);
    found.shortfall ??= result.ok ? result.value.shortfall : result;
    for (const record of allRecords(result)) found.records.set(record.id ?? "", record);
  }
  return found;
}
