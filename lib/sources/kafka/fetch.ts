import { maxOffset, minOffset, type Span } from "@/lib/model/span";
import { READ_COMMITTED, READ_UNCOMMITTED, type Answers, type WireFetchPartition, type WireMessage } from "./protocol";

const LARGEST_FETCH_BYTES = 4 * 2 ** 20;
const SMALLEST_FETCH_BYTES = 64 * 2 ** 10;
const GUESSED_RECORD_BYTES = 1024;

export interface FetchedRecord {
  partition: number;
  offset: bigint;
  timestampMs: number;
  key: Buffer | null;
  value: Buffer | null;
  /** The last value of each header, since a replayed dead letter carries its old ones too. */
  headers: Map<string, Buffer | null>;
  /** Part of a transaction that was aborted. */
  aborted: boolean;
}

const NO_HEADERS = new Map<string, Buffer | null>();

function headersOf(message: WireMessage): Map<string, Buffer | null> {
  const entries = Object.entries(message.headers ?? {});
  if (entries.length === 0) return NO_HEADERS;
  return new Map(entries.map(([name, value]) => [name, Array.isArray(value) ? (value.at(-1) ?? null) : value]));
}

/** Drops the markers, flags aborted records, and leaves out what a whole batch brought from outside `span`. */
export function recordsIn(answer: WireFetchPartition, partition: number, span: Span): FetchedRecord[] {
  const upcoming = answer.abortedTransactions.toSorted((a, b) => Number(BigInt(b.firstOffset) - BigInt(a.firstOffset)));
  const abortedProducers = new Set<string>();
  const records: FetchedRecord[] = [];
  for (const message of answer.messages) {
    const offset = BigInt(message.offset);
    for (let next = upcoming.at(-1); next && BigInt(next.firstOffset) <= offset; next = upcoming.at(-1)) {
      abortedProducers.add(next.producerId);
      upcoming.pop();
    }
    const producer = message.batchContext?.inTransaction ? message.batchContext.producerId : null;
    if (message.isControlRecord) {
      // Only an abort ends it: a commit marker here belongs to an earlier transaction of the same producer.
      if (producer !== null && message.key?.readInt16BE(2) === 0) abortedProducers.delete(producer);
    } else if (offset >= span.start && offset < span.end) {
      records.push({
        partition,
        offset,
        timestampMs: Number(message.timestamp),
        key: message.key,
        value: message.value,
        headers: headersOf(message),
        aborted: producer !== null && abortedProducers.has(producer),
      });
    }
  }
  return records;
}

// Compaction can empty the end of a batch, so the batch's own bound counts and not its last record.
function offsetAfter(message: WireMessage): bigint {
  const batch = message.batchContext;
  return batch ? BigInt(batch.firstOffset) + BigInt(batch.lastOffsetDelta) + 1n : BigInt(message.offset) + 1n;
}

/**
 * Reads a span with no group and no commit, a piece at a time. Each piece says which offsets it settles. `send` throws
 * for an answer with an error code.
 */
export async function* fetchSpan(
  send: (args: object) => Promise<Answers["Fetch"]>,
  topic: string,
  partition: number,
  span: Span,
): AsyncGenerator<{ covered: Span; records: FetchedRecord[] }> {
  // Only a read-committed fetch lists the aborted transactions, but it stops at the first open one.
  let isolationLevel = READ_COMMITTED;
  let start = span.start;
  while (start < span.end) {
    const wanted = Number(span.end - start) * GUESSED_RECORD_BYTES;
    const maxBytes = Math.min(LARGEST_FETCH_BYTES, Math.max(SMALLEST_FETCH_BYTES, wanted));
    const partitions = [{ partition, fetchOffset: String(start), maxBytes }];
    const reply = await send({
      isolationLevel,
      maxWaitTime: 0,
      minBytes: 0,
      maxBytes,
      topics: [{ topic, partitions }],
    });
    const answer = reply.responses[0]?.partitions[0];
    const last = answer?.messages.at(-1);
    // A broker that enforces a quota answers with nothing, and the next request waits its turn.
    if (!last && (reply.clientSideThrottleTime ?? 0) > 0) continue;
    if (!answer) throw new Error(`Kafka's answer left out partition ${partition} of ${topic}.`);
    if (!last && start >= BigInt(answer.highWatermark)) return;
    if (!last && isolationLevel === READ_COMMITTED && start >= BigInt(answer.lastStableOffset)) {
      isolationLevel = READ_UNCOMMITTED;
      continue;
    }
    // A batch that compaction emptied decodes to nothing, and then only this one offset is known to be a hole.
    const end = minOffset(span.end, maxOffset(start + 1n, last ? offsetAfter(last) : 0n));
    yield { covered: { start, end }, records: recordsIn(answer, partition, { start, end }) };
    start = end;
  }
}
