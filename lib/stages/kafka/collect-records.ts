import { isUtf8 } from "node:buffer";
import { crc32 } from "node:zlib";
import { eventTimeMs } from "@/lib/identity/event-time";
import { idColumn, idColumnsOf, spellId, type IdColumn } from "@/lib/identity/id-columns";
import { misfitOf } from "@/lib/identity/misfit";
import { fieldsOf } from "@/lib/identity/record-fields";
import { valuesOf } from "@/lib/identity/row-values";
import type { Mask } from "@/lib/masking/mask";
import type { RecordContent } from "@/lib/masking/record";
import type { RecordFilter } from "@/lib/model/facts/connector";
import type { PartitionRecords, RecordsRead, TopicRecord } from "@/lib/model/facts/records";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { evidenceOf, observed, valueOf, type Observed } from "@/lib/model/observed";
import { compareOffsets, spanAt, totalSize, unite, type Span } from "@/lib/model/span";
import type { FetchedRecord } from "@/lib/sources/kafka/source";
import { clip, formatCount } from "@/lib/wording/count";
import type { Collection } from "../collection";

const MOST_CONTENTS_KEPT = 100_000;
const LONGEST_PREVIEW = 600;

export type Spans = Map<number, Span[]>;

export const spanCount = (spans: Spans): number => sumOf([...spans.values()], totalSize);

export function digestOf({ key, value }: FetchedRecord): number {
  return crc32(value ?? "", crc32(key ?? ""));
}

/** The start of a key or a value, as text. */
export function previewOf(bytes: Buffer | null): string | null {
  return bytes && clip(bytes.toString("utf8", 0, 4 * LONGEST_PREVIEW + 4), LONGEST_PREVIEW);
}

/** The start of a record's key and value. Masking comes first, since a record that is cut short cannot be read. */
export function contentOf(record: FetchedRecord, mask: Mask | null): RecordContent<string> {
  if (!mask) return { key: previewOf(record.key), value: previewOf(record.value) };
  const { key, value } = mask.record(record);
  // Through a buffer, so that the preview does not keep the whole text alive as a slice of it.
  const start = (text: string | null): string | null => (text === null ? null : previewOf(Buffer.from(text)));
  return { key: start(key), value: start(value) };
}

const isOneLine = (bytes: Buffer | null): boolean =>
  bytes === null || (!bytes.includes(0x0a) && !bytes.includes(0x09) && !bytes.includes(0) && isUtf8(bytes));

function drops(filter: RecordFilter, record: FetchedRecord): boolean {
  const holds =
    filter.test === "always" || (filter.test === "tombstone" ? record.value === null : record.headers.has(filter.name));
  return holds !== filter.negate;
}

/** Without the table's types, ids are compared as they are written. */
export function idColumnsFor({ scope, facts }: Collection): IdColumn[] {
  const table = valueOf(facts.table);
  const typed = table && valueOf(idColumnsOf(scope.identity ?? [], table));
  return typed ?? (scope.identity ?? []).map(({ column }) => idColumn(column, "String", "UTC"));
}

/** `forSink` is false for records that are not judged against the sink, and spares parsing each of them. */
export function describer(
  collection: Collection,
  forSink = true,
): (record: FetchedRecord, keepContent: boolean) => TopicRecord {
  const { scope, facts } = collection;
  const { mask } = collection.recorder;
  const columns = idColumnsFor(collection);
  const fields = [...(scope.identity ?? []), ...(scope.eventTime ? [scope.eventTime] : [])];
  const filters = valueOf(facts.connectorSettings)?.filters ?? [];
  const table = valueOf(facts.table);
  // A view may convert the fields, and then the table's types say nothing of what the insert accepts.
  const types = table && !table.fedByView ? table.columns : {};
  const written = groupBy(valueOf(facts.ledger)?.written ?? [], (range) => range.partition);
  return (record, keepContent) => {
    const vouched = !forSink || spanAt(written.get(record.partition) ?? [], record.offset) !== null;
    const texts = fieldsOf(record, fields);
    const time = scope.eventTime ? (texts.at(-1) ?? null) : null;
    return {
      partition: record.partition,
      offset: record.offset,
      timestampMs: record.timestampMs,
      tombstone: record.value === null,
      aborted: record.aborted,
      filtered: filters.some((filter) => drops(filter, record)),
      id: columns.length > 0 ? spellId(texts, columns) : null,
      eventMs: time === null ? null : eventTimeMs(time, scope.timezone),
      digest: digestOf(record),
      misfit:
        vouched || record.value === null
          ? null
          : misfitOf(record.value, types, mask ? () => mask.record(record).value : undefined),
      values: !vouched && keepContent && record.value && facts.ledger.ok ? valuesOf(record.value, types) : null,
      oneLine: isOneLine(record.key) && isOneLine(record.value),
      hasHeaders: record.headers.size > 0,
      preview: keepContent ? contentOf(record, mask) : null,
    };
  };
}

/** Reads `wanted`, and adds it to what was read before. */
export async function readRecords(
  collection: Collection,
  title: string,
  wanted: Spans,
  before: Observed<RecordsRead> | null = null,
): Promise<Observed<RecordsRead>> {
  const { topic, facts } = collection;
  const earlier = before ?? observed<RecordsRead>({ partitions: new Map(), shortfall: null, widened: false }, []);
  if (!facts.bounds.ok) return facts.bounds;
  if (!topic || !earlier.ok || spanCount(wanted) === 0) return earlier;

  const describe = describer(collection);
  const kept = sumOf([...earlier.value.partitions.values()], ({ records }) => records.length);
  const fresh: TopicRecord[] = [];
  const result = await topic.read({
    title,
    spans: wanted,
    columns: ["partition", "offset", "timestamp", "key", "value"],
    visit: (record) => {
      fresh.push(describe(record, kept + fresh.length < MOST_CONTENTS_KEPT));
      return () => {
        const { key, value } = contentOf(record, collection.recorder.mask);
        return [record.partition, record.offset, record.timestampMs, key, value];
      };
    },
  });
  if (!result.ok) {
    const { reason, remedy } = result;
    return before ? observed({ ...earlier.value, shortfall: { reason, remedy } }, evidenceOf(earlier, result)) : result;
  }

  const partitions = new Map<number, PartitionRecords>(earlier.value.partitions);
  const byPartition = groupBy(fresh, (record) => record.partition);
  for (const [partition, read] of result.value.read) {
    const known = partitions.get(partition) ?? { read: [], records: [] };
    const records = known.records
      .concat(byPartition.get(partition) ?? [])
      .sort((a, b) => compareOffsets(a.offset, b.offset));
    partitions.set(partition, { read: unite([...known.read, ...read]), records });
  }
  const [problem, ...others] = result.value.problems;
  const failure = problem && {
    reason: problem + (others.length > 0 ? ` ${formatCount(others.length)} more partitions failed too.` : ""),
    remedy: "Check that the brokers are up and that Rowtrace's user may read the topic, then run again.",
  };
  const shortfall = failure ? failure : earlier.value.shortfall;
  return observed({ ...earlier.value, partitions, shortfall }, evidenceOf(earlier, result));
}
