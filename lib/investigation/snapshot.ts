import type { Redactor } from "@/lib/core/evidence/redaction";
import { recordsWithin } from "@/lib/core/window";
import type { Facts } from "@/lib/model/facts";
import { mapObserved, valueOf } from "@/lib/model/observed";
import type { PartitionMap, RecordPreview } from "@/lib/model/offset-map";
import { spanOf } from "@/lib/model/span";
import { instantOf } from "@/lib/wording/time";

const MOST_PREVIEWS = 3000;
const MOST_PREVIEWS_PER_RANGE = 50;
const MOST_PREVIEWS_PER_PRESENT_RANGE = 10;

/** The first records of each range, for the offset map to show once Kafka no longer has them. Trouble comes first. */
export function previewsFor(offsetMap: PartitionMap[], facts: Facts, redactor: Redactor): RecordPreview[] {
  const read = valueOf(facts.records)?.partitions;
  const clean = (text: string | null): string | null => (text === null ? null : redactor.clean(text));
  const ranges = offsetMap
    .flatMap(({ partition, segments }) => segments.map((segment) => ({ partition, ...segment })))
    .sort((a, b) => Number(a.bucket === "present") - Number(b.bucket === "present"));
  const previews: RecordPreview[] = [];
  for (const { partition, firstOffset, lastOffset, bucket } of ranges) {
    const most = Math.min(
      MOST_PREVIEWS - previews.length,
      bucket === "present" ? MOST_PREVIEWS_PER_PRESENT_RANGE : MOST_PREVIEWS_PER_RANGE,
    );
    const span = spanOf({ firstOffset, lastOffset });
    for (const { offset, timestampMs, id, preview } of recordsWithin(read?.get(partition)?.records ?? [], span).slice(
      0,
      most,
    )) {
      if (!preview) continue;
      const timestamp = instantOf(timestampMs);
      previews.push({
        partition,
        offset: String(offset),
        timestamp,
        id,
        key: clean(preview.key),
        value: clean(preview.value),
      });
    }
  }
  return previews;
}

/** The facts as plain JSON. Those that are kept for each record are left out: there can be a million of them. */
export function storedFacts(facts: Facts, ofKind: object = {}): unknown {
  const slim = {
    ...facts,
    records: mapObserved(facts.records, ({ partitions, ...rest }) => ({
      ...rest,
      read: new Map([...partitions].map(([partition, { read }]) => [partition, read])),
    })),
    ...ofKind,
    checkpoint: undefined,
    upstreamIds: mapObserved(facts.upstreamIds, ({ listed }) => ({ listedCount: listed.length })),
    filterSigns: mapObserved(facts.filterSigns, ({ names, records }) => ({ names, recordCount: records.size })),
    replays: mapObserved(facts.replays, ({ found, whole }) => ({ foundCount: found.length, whole })),
    rows: mapObserved(facts.rows, ({ byId, doubt }) => ({ idsLookedUp: byId.size, doubt })),
    deadLetters: mapObserved(facts.deadLetters, ({ letters, ...rest }) => ({ ...rest, letterCount: letters.length })),
  };
  const plain = (_key: string, value: unknown): unknown =>
    typeof value === "bigint" ? String(value) : value instanceof Map ? Object.fromEntries(value) : value;
  return JSON.parse(JSON.stringify(slim, plain));
}
