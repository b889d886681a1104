import assert from "node:assert/strict";
import type { SearchDocument } from "../../clients/search-server";
import type { Expectation, Verdict } from "../../harness/expectation";
import type { TimeWindow } from "../../harness/pipeline";
import { BUCKETS, type Accounting, type Bucket, type OffsetRange } from "../../harness/truth";
import type { Row } from "../../programs/canal-settings";
import type { CanalPipeline, Sent } from "./pipeline";

interface SentRow {
  sent: Sent;
  id: string;
  type: string;
  row: Row;
  changed: string[];
  mapped: boolean;
}

/** Where one row of a message ended up. */
export interface RowFate {
  sent: Sent;
  id: string;
  bucket: Bucket;
}

const GRAVEST_FIRST: Bucket[] = ["lost", "unknown", "pending", "present", "byDesign"];

function rowsOf({ sent: messages, names }: CanalPipeline): SentRow[] {
  return messages.flatMap((sent) => {
    const { data, old, pkNames, type, database, table } = sent.message;
    return (data ?? []).map((row, position) => ({
      sent,
      id: (pkNames ?? []).map((column) => row[column]).join("_"),
      type,
      row,
      changed: Object.keys(old?.[position] ?? {}),
      mapped: database === names.database && table === names.table,
    }));
  });
}

function isSuperseded({ type, changed }: SentRow, later: SentRow[]): boolean {
  if (type === "DELETE") return later.some((next) => next.type === "INSERT");
  if (later.some((next) => next.type === "DELETE")) return true;
  return type === "UPDATE" && changed.every((column) => later.some((next) => next.changed.includes(column)));
}

/** Judges each row of the window by what was sent, the commits, and the documents as they are now. */
export async function observeRows(pipeline: CanalPipeline, window: TimeWindow): Promise<RowFate[]> {
  const rows = rowsOf(pipeline);
  const committed = await pipeline.committedOffsets();
  const documents = await pipeline.search.documents(pipeline.index, [...new Set(rows.map(({ id }) => id))]);
  const fields = pipeline.options.adapter?.fields ?? {};
  const shows = (document: SearchDocument, column: string, text: string | null): boolean => {
    const value = document[fields[column] ?? column] ?? null;
    return value === text || JSON.stringify(value) === text;
  };
  const bucketOf = (own: SentRow): Bucket => {
    if (!own.mapped) return "byDesign";
    const later = rows.slice(rows.indexOf(own) + 1).filter(({ id, mapped }) => mapped && id === own.id);
    if (isSuperseded(own, later)) return "byDesign";
    const document = documents.get(own.id);
    const lasting = own.changed.filter((column) => !later.some(({ changed }) => changed.includes(column)));
    if (own.type === "DELETE") {
      if (!document) return "byDesign";
    } else if (document && lasting.every((column) => shows(document, column, own.row[column] ?? null))) {
      return "present";
    }
    return own.sent.offset < (committed.get(own.sent.partition) ?? 0n) ? "lost" : "pending";
  };
  return rows
    .filter(({ sent }) => sent.timestampMs >= Date.parse(window.from) && sent.timestampMs < Date.parse(window.to))
    .map((row) => ({ sent: row.sent, id: row.id, bucket: bucketOf(row) }));
}

export const idsIn = (fates: RowFate[], bucket: Bucket): string[] =>
  fates.filter((fate) => fate.bucket === bucket).map(({ id }) => id);

function accountingOf(fates: RowFate[]): Accounting {
  const counts = Object.fromEntries(BUCKETS.map((bucket) => [bucket, idsIn(fates, bucket).length]));
  return { total: fates.length, ...(counts as Record<Bucket, number>), duplicates: 0, altered: 0 };
}

/** Fails the injection unless the buckets hold just these numbers of rows. */
export function confirmCounts(fates: RowFate[], intended: Partial<Record<Bucket, number>>): void {
  const found = BUCKETS.map((bucket) => [bucket, idsIn(fates, bucket).length] as const).filter(([, rows]) => rows > 0);
  const counts = Object.fromEntries(found);
  assert.deepEqual(counts, intended, `The fault did not take: the rows are ${JSON.stringify(counts)}.`);
}

/** A message takes the gravest bucket of its rows. Neighbours of one kind merge, also across a message with no rows. */
function rangesOf(topic: string, fates: RowFate[]): OffsetRange[] {
  const messages = [...new Set(fates.map(({ sent }) => sent))];
  messages.sort((a, b) => a.partition - b.partition || Number(a.offset - b.offset));
  const ranges: OffsetRange[] = [];
  for (const message of messages) {
    const bucket = GRAVEST_FIRST.find((kind) => fates.some((fate) => fate.sent === message && fate.bucket === kind));
    assert.ok(bucket);
    const { partition } = message;
    const offset = String(message.offset);
    const last = ranges.at(-1);
    if (last?.partition === partition && last.bucket === bucket) last.lastOffset = offset;
    else ranges.push({ topic, partition, firstOffset: offset, lastOffset: offset, bucket });
  }
  return ranges.filter(({ bucket }) => bucket !== "present");
}

/** Completes a verdict with the numbers that follow from the rows' fates. */
export function rowExpectation({ names }: CanalPipeline, fates: RowFate[], verdict: Verdict): Expectation {
  return {
    findings: [],
    ...verdict,
    stages: { upstream: "skipped", ...verdict.stages },
    exitCode: verdict.outcome === "all-accounted-for" ? 0 : verdict.outcome === "cannot-tell" ? 3 : 1,
    accounting: accountingOf(fates),
    ranges: rangesOf(names.topic, fates),
    // Rows come back from the database, so Kafka's retention sets no deadline.
    recoverableUntil: null,
  };
}
