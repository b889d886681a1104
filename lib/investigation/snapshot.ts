import type { Mask } from "@/lib/core/masking/mask";
import { recordsWithin } from "@/lib/core/window";
import type { Collection } from "@/lib/kafka/collection";
import { joinId } from "@/lib/kafka/identity/id-columns";
import { contentOf } from "@/lib/kafka/records/preview";
import { readAgain } from "@/lib/kafka/topic/collect-records";
import { NOT_KEPT, type Evidence } from "@/lib/model/evidence";
import type { Facts } from "@/lib/model/facts";
import type { TopicRecord } from "@/lib/model/facts/records";
import { sumOf } from "@/lib/model/grouping";
import { mapObserved, valueOf } from "@/lib/model/observed";
import type { MapSegment, PartitionMap, RecordPreview } from "@/lib/model/offset-map";
import type { Diagnosis } from "@/lib/model/run";
import { firstIndex, spanOf } from "@/lib/model/span";
import { listed } from "@/lib/wording/count";
import { instantOf } from "@/lib/wording/time";

export const MOST_PREVIEWS = 3000;
const MOST_PREVIEWS_PER_RANGE = 50;
const MOST_PREVIEWS_PER_PRESENT_RANGE = 10;

function* troubleFirst(offsetMap: PartitionMap[]): Generator<MapSegment & { partition: number }> {
  for (const isPresent of [false, true])
    for (const { partition, segments } of offsetMap)
      for (const segment of segments) if ((segment.bucket === "present") === isPresent) yield { partition, ...segment };
}

/** The first records of each range, for the offset map to show once Kafka no longer has them. */
export async function previewsFor(collection: Collection, offsetMap: PartitionMap[]): Promise<RecordPreview[]> {
  const { redactor, mask } = collection.recorder;
  const read = valueOf(collection.facts.records)?.partitions;
  const shown: TopicRecord[] = [];
  for (const segment of troubleFirst(offsetMap)) {
    if (shown.length === MOST_PREVIEWS) break;
    const most = Math.min(
      MOST_PREVIEWS - shown.length,
      segment.bucket === "present" ? MOST_PREVIEWS_PER_PRESENT_RANGE : MOST_PREVIEWS_PER_RANGE,
    );
    const records = recordsWithin(read?.get(segment.partition)?.records ?? [], spanOf(segment));
    shown.push(...records.slice(0, most).filter(({ preview }) => preview !== null));
  }
  const unheld = shown.filter(({ preview }) => preview === undefined);
  const again = valueOf(await readAgain(collection, unheld, (reading) => contentOf(reading, mask)));
  const clean = (text: string | null): string | null => (text === null ? null : redactor.clean(text));
  return shown.flatMap((record) => {
    const { partition, offset, timestampMs, id, preview = again?.get(record) } = record;
    if (!preview) return [];
    const timestamp = instantOf(timestampMs);
    return { partition, offset: String(offset), timestamp, id, key: clean(preview.key), value: clean(preview.value) };
  });
}

/** The facts as plain JSON. Those that are kept for each record are left out: there can be a million of them. */
export function storedFacts(facts: Facts, ofKind: object = {}): object {
  const slim = {
    ...facts,
    records: mapObserved(facts.records, ({ partitions, ...rest }) => ({
      ...rest,
      read: new Map([...partitions].map(([partition, { read }]) => [partition, read])),
    })),
    ...ofKind,
    checkpoint: undefined,
    timeMarks: mapObserved(facts.timeMarks, ({ length }) => ({ markCount: length })),
    upstreamIds: mapObserved(facts.upstreamIds, ({ listed }) => ({ listedCount: listed.length })),
    filterSigns: mapObserved(facts.filterSigns, ({ names, records }) => ({ names, recordCount: records.size })),
    replays: mapObserved(facts.replays, ({ found, whole }) => ({ foundCount: found.length, whole })),
    values: mapObserved(facts.values, ({ altered, ...rest }) => ({ ...rest, alteredCount: altered.size })),
    rows: mapObserved(facts.rows, ({ byId, doubt }) => ({ idsLookedUp: byId.size, doubt })),
    deadLetters: mapObserved(facts.deadLetters, ({ letters, ...rest }) => ({
      ...rest,
      letterCount: sumOf(letters, ({ followers = [] }) => 1 + followers.length),
    })),
  };
  const plain = (_key: string, value: unknown): unknown =>
    typeof value === "bigint" ? String(value) : value instanceof Map ? Object.fromEntries(value) : value;
  return JSON.parse(JSON.stringify(slim, plain)) as object;
}

interface Kept {
  records: RecordPreview[];
  evidence: Evidence[];
}

const PAYLOAD_COLUMNS = new Set(["key", "value", "first row", "_source"]);

/** Records in normal flight are pending too, and in no trouble. */
function isInTrouble({ bucket, duplicates, altered }: MapSegment, { outcome }: Pick<Diagnosis, "outcome">): boolean {
  if (bucket === "present" || bucket === "byDesign") return duplicates > 0 || altered === true;
  return outcome !== "all-accounted-for";
}

/**
 * A stored run outlives the topic and is read through links, so it keeps the keys and values only of records that are in
 * trouble. It keeps none if a masked path was found in no record: the field that was meant would be in all of them.
 */
export function withPayloadsOfTrouble(
  { records, evidence }: Kept,
  diagnosis: Pick<Diagnosis, "outcome" | "offsetMap">,
  { mask, idParts }: { mask: Mask | null; idParts: number },
): Kept {
  const troubled = new Map(
    diagnosis.offsetMap
      .map(({ partition, segments }) => [partition, segments.filter((one) => isInTrouble(one, diagnosis))] as const)
      .filter(([, segments]) => segments.length > 0),
  );
  const isTroubled = (partition: unknown, offset: unknown): boolean => {
    const [segments = [], at] = [troubled.get(Number(partition)), BigInt(String(offset))];
    const next = segments[firstIndex(segments, ({ lastOffset }) => BigInt(lastOffset) >= at)];
    return next !== undefined && BigInt(next.firstOffset) <= at;
  };
  const ids = new Set(records.filter(({ partition, offset }) => isTroubled(partition, offset)).map(({ id }) => id));
  const unmatched = mask?.unmatched ?? [];
  const withheld = unmatched.length > 0 && `[withheld: no record has the masked ${listed(unmatched)}]`;
  const shown = (text: string | null, keeps: boolean): string | null =>
    text === null ? null : keeps ? withheld || text : NOT_KEPT;

  const stripped = (call: Evidence): Evidence => {
    const { columns } = call;
    const cellOf = (row: Evidence["rows"][number], name: string): string | null => row[columns.indexOf(name)] ?? null;
    const keeps = (row: Evidence["rows"][number]): boolean => {
      if (call.source === "clickhouse") return ids.has(joinId(row.slice(0, idParts).map(String)));
      if (columns.includes("_id")) return ids.has(cellOf(row, "_id"));
      // A dead letter is a record in trouble, whichever window it is from.
      if (columns.includes("dlq offset")) return troubled.size > 0;
      return isTroubled(cellOf(row, "partition"), cellOf(row, "offset"));
    };
    // Rows that were read to be compared with records begin with their id.
    const isPayload = (column: string, index: number): boolean =>
      call.source === "clickhouse" ? index >= idParts && column.endsWith(" as text") : PAYLOAD_COLUMNS.has(column);
    const rows = call.rows.map((row) =>
      row.map((cell, index) => (isPayload(columns[index] ?? "", index) ? shown(cell, keeps(row)) : cell)),
    );
    return { ...call, rows };
  };
  const holdsPayloads = ({ source, columns }: Evidence): boolean =>
    source === "clickhouse" || (source === "kafka" ? /\boffset\b/.test(columns.join()) : columns.includes("_source"));
  return {
    records: records.map((record) => {
      const keeps = isTroubled(record.partition, record.offset);
      return { ...record, key: shown(record.key, keeps), value: shown(record.value, keeps) };
    }),
    evidence: evidence.map((call) => (holdsPayloads(call) ? stripped(call) : call)),
  };
}

const ROWS_OF_A_CLEAN_CHECK = 3;
const NOT_SPELLED = "# It found nothing, so this check did not keep its text. Run again to see it.";

/**
 * Watch makes thousands of these a day. Each keeps the calls that its stages cite: the text of those that found something,
 * and the first rows of their answers.
 */
export function asCleanCheck({ evidence, stages }: Pick<Diagnosis, "stages"> & Kept): Kept {
  const cited = new Set(stages.flatMap((stage) => [stage, ...stage.findings]).flatMap((one) => one.evidence));
  return {
    records: [],
    evidence: evidence
      .filter(({ id }) => cited.has(id))
      .map((call) => ({
        ...call,
        ...(call.rowCount === 0 && call.error === null && { text: NOT_SPELLED, columns: [] }),
        rows: call.rows.slice(0, ROWS_OF_A_CLEAN_CHECK),
        truncated: call.rowCount > ROWS_OF_A_CLEAN_CHECK,
      })),
  };
}
