import assert from "node:assert/strict";
import type { ClickHouseNode } from "../clients/clickhouse";
import { readTopic } from "../clients/kafka";
import { utcDayId } from "./orders";
import type { Pipeline, Produced, TimeWindow } from "./pipeline";

export const BUCKETS = [
  "present",
  "pending",
  "deadLettered",
  "misplaced",
  "byDesign",
  "removed",
  "lost",
  "neverProduced",
  "unknown",
] as const;

export type Bucket = (typeof BUCKETS)[number];
export type Accounting = Record<Bucket | "total" | "duplicates" | "altered", number>;

export interface OffsetRange {
  topic: string;
  partition: number;
  firstOffset: string;
  lastOffset: string;
  bucket: Bucket;
}

/** Where one record ended up. */
export interface Fate {
  record: Produced;
  bucket: Bucket;
  /** The table partition of each row that it made. */
  rows: string[];
}

export interface DeadLetter {
  key: string;
  /** Without the `__connect.errors.` prefix. */
  headers: Record<string, string>;
}

export async function readDeadLetters({ lab, names }: Pipeline): Promise<DeadLetter[]> {
  if (names.deadLetterTopic === null) return [];
  return (await readTopic(lab.kafka, lab.admin, names.deadLetterTopic)).map(({ key, headers = {} }) => ({
    key: String(key),
    headers: Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name.replace("__connect.errors.", ""), String(value)]),
    ),
  }));
}

/**
 * Finds each record of the window by reading the whole table, the dead letters and the commits. The rows of `holders` are
 * added up. By default those are every shard, or one replica that has caught up.
 */
export async function observeFates(
  pipeline: Pipeline,
  window: TimeWindow,
  holders?: ClickHouseNode[],
): Promise<Fate[]> {
  if (!holders) await pipeline.syncReplicas();
  const committed = await pipeline.committedOffsets();
  const deadLettered = new Set((await readDeadLetters(pipeline)).map(({ key }) => key));
  const rowsById = new Map<string, string[]>();
  for (const node of holders ?? (pipeline.replicated ? [pipeline.lab.clickhouse] : pipeline.lab.nodes)) {
    const sql = `SELECT id, _partition_id AS day FROM ${pipeline.qualifiedTable}`;
    for (const { id, day } of await node.rows<{ id: string; day: string }>(sql)) {
      rowsById.set(id, [...(rowsById.get(id) ?? []), day]);
    }
  }
  const bucketOf = (record: Produced, rows: string[]): Bucket => {
    if (rows.length > 0) return rows.includes(utcDayId(record.eventTimeMs)) ? "present" : "misplaced";
    if (record.fields === null) return "byDesign";
    if (record.offset >= (committed.get(record.partition) ?? 0n)) return "pending";
    return deadLettered.has(record.key ?? record.id) ? "deadLettered" : "lost";
  };
  return pipeline.produced
    .filter(({ timestampMs }) => timestampMs >= Date.parse(window.from) && timestampMs < Date.parse(window.to))
    .map((record) => {
      const rows = rowsById.get(record.id) ?? [];
      return { record, rows, bucket: bucketOf(record, rows) };
    });
}

export function accountingOf(fates: Fate[]): Accounting {
  const counts = BUCKETS.map((bucket) => [bucket, fates.filter((fate) => fate.bucket === bucket).length]);
  return {
    total: fates.length,
    ...(Object.fromEntries(counts) as Record<Bucket, number>),
    duplicates: fates.reduce((sum, { rows }) => sum + Math.max(0, rows.length - 1), 0),
    altered: 0,
  };
}

/** The ranges that are not present. Neighbours of one kind merge, also across offsets that hold no record. */
export function rangesOf(topic: string, fates: Fate[]): OffsetRange[] {
  const inOrder = fates.toSorted(
    (a, b) => a.record.partition - b.record.partition || Number(a.record.offset - b.record.offset),
  );
  const ranges: OffsetRange[] = [];
  for (const { record, bucket } of inOrder) {
    const offset = String(record.offset);
    const last = ranges.at(-1);
    if (last?.partition === record.partition && last.bucket === bucket) last.lastOffset = offset;
    else ranges.push({ topic, partition: record.partition, firstOffset: offset, lastOffset: offset, bucket });
  }
  return ranges.filter(({ bucket }) => bucket !== "present");
}

/** The same fates with these records in another bucket, for what the table alone does not say, such as why. */
export function reclassify(fates: Fate[], records: Produced[], bucket: Bucket): Fate[] {
  const moved = new Set(records);
  return fates.map((fate) => (moved.has(fate.record) ? { ...fate, bucket } : fate));
}

/** Fails the injection unless just these records met these fates, and every other one is present exactly once. */
export function confirmFates(fates: Fate[], intended: Partial<Record<Bucket, Produced[]>>, duplicates = 0): void {
  assert.ok(fates.length > 0, "The window holds no records.");
  for (const bucket of BUCKETS.filter((name) => name !== "present")) {
    const found = fates.filter((fate) => fate.bucket === bucket).map(({ record }) => record.id);
    const wanted = (intended[bucket] ?? []).map(({ id }) => id);
    const message = `The fault did not take: ${found.length} records are ${bucket}, not the ${wanted.length} intended.`;
    assert.deepEqual(found.sort(), wanted.sort(), message);
  }
  assert.equal(accountingOf(fates).duplicates, duplicates, "The table holds another number of surplus rows.");
}
