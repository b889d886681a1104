import { MOST_ROWS_KEPT, type Answer, type Cell } from "@/lib/core/evidence/recorder";
import { messageOf } from "@/lib/core/evidence/source-error";
import { compareOffsets, maxOffset, overlapOf, overlapping, unite, type Span } from "@/lib/model/span";
import { AclError } from "./acls";
import { READ_COMMITTED, READ_UNCOMMITTED, type Answers, type WireFetchPartition } from "./protocol";
import { recordsOf, type FetchedRecord, type RecordBatch } from "./record-batch";

const LARGEST_FETCH_BYTES = 2 ** 20;
const SMALLEST_FETCH_BYTES = 64 * 2 ** 10;
const GUESSED_RECORD_BYTES = 1024;
// Spans this close share their fetches, since the smallest one brings about as many records.
const NEAR_OFFSETS = 256n;
const FETCHES_AHEAD = 8;
const PARTITIONS_AT_ONCE = 8;
const MOST_EMPTY_ANSWERS = 3;
// What Kafka's own consumer waits.
const USUAL_WAIT_MS = 500;
const REMOTE_ADVICE =
  "On a tiered topic, the remote store is down or slow. For a slow one, raise `limits.callTimeout` on Kafka 3.6 and 3.7, and the brokers' `remote.fetch.max.wait.ms` on later ones.";
// Records that are done with soon never leave the young heap, which is cheap to collect.
const RECORDS_PER_PIECE = 1000;

/** Throws for an answer with an error code. */
export type Send = (partition: number, args: object) => Promise<Answers["Fetch"]>;

/** `covered` is the offsets that it settles. One of them with no record is a marker or a compaction hole. */
type Piece = { partition: number } & ({ covered: Span[]; records: FetchedRecord[] } | { failure: unknown });

/** Spans of one partition that lie close together. */
interface Cluster {
  partition: number;
  spans: Span[];
}

/** Null where the log ends before the offset that was asked for. */
type Fetched = Promise<WireFetchPartition | null>;

function clustersOf(wanted: Map<number, Span[]>): Cluster[] {
  const clusters: Cluster[] = [];
  for (const [partition, spans] of wanted) {
    for (const span of unite(spans)) {
      const last = clusters.at(-1);
      const isNear = last?.partition === partition && span.start - (last.spans.at(-1)?.end ?? 0n) <= NEAR_OFFSETS;
      if (isNear) last.spans.push(span);
      else clusters.push({ partition, spans: [span] });
    }
  }
  return clusters;
}

/** Says of each batch of an answer, taken in order, whether its transaction was aborted. */
function abortFinder({ abortedTransactions }: WireFetchPartition): (batch: RecordBatch) => Promise<boolean> {
  const upcoming = abortedTransactions.toSorted((a, b) => compareOffsets(b.firstOffset, a.firstOffset));
  const producers = new Set<bigint>();
  return async (batch) => {
    for (let next = upcoming.at(-1); next && next.firstOffset < batch.end; next = upcoming.at(-1)) {
      producers.add(next.producerId);
      upcoming.pop();
    }
    if (batch.transaction === null || !producers.has(batch.transaction)) return false;
    if (!batch.isMarker) return true;
    const [marker] = await recordsOf(batch, [batch], { partition: 0, aborted: false });
    // Only an abort ends it: a commit marker here belongs to an earlier transaction of the same producer.
    if (marker?.key?.readInt16BE(2) === 0) producers.delete(batch.transaction);
    return false;
  };
}

/** Reads with no group and no commit. Pieces come in the order of `wanted`, while later ones are being fetched. */
export class Fetcher {
  #waitMs: number;
  #emptyInARow = 0;
  #largestBytes = LARGEST_FETCH_BYTES;

  /**
   * Kafka 3.6 and 3.7 give up a read from tiered storage after the fetch's own wait, which is `waitMs`. A fetch asks for
   * no least size, so one that the broker can answer from its disk never waits.
   */
  constructor(
    private readonly send: Send,
    private readonly topic: string,
    waitMs: number = USUAL_WAIT_MS,
  ) {
    this.#waitMs = waitMs;
  }

  /** A partition ends with its first failure, and does not stop the others. */
  async *read(wanted: Map<number, Span[]>, ahead: number = FETCHES_AHEAD): AsyncGenerator<Piece> {
    const clusters = clustersOf(wanted).reverse();
    const begun: { cluster: Cluster; first: Fetched }[] = [];
    let failed: number | null = null;
    for (;;) {
      while (begun.length < ahead) {
        const cluster = clusters.pop();
        if (!cluster) break;
        if (cluster.partition !== failed) begun.push({ cluster, first: this.#begin(cluster, 0n) });
      }
      const next = begun.shift();
      if (!next) return;
      const { partition } = next.cluster;
      if (partition === failed) continue;
      try {
        yield* this.#piecesOf(next.cluster, next.first);
      } catch (failure) {
        failed = partition;
        yield { partition, failure };
      }
    }
  }

  /** The same, with several partitions taking turns, so that records of about the same time come together. */
  async *readSideBySide(wanted: Map<number, Span[]>): AsyncGenerator<Piece> {
    // An answer that waits long for its turn outlives the young heap, and its bytes are then held until a full collection.
    this.#largestBytes = Math.floor(LARGEST_FETCH_BYTES / Math.min(wanted.size, PARTITIONS_AT_ONCE));
    const waiting = [...wanted].reverse();
    const turns: { pieces: AsyncGenerator<Piece>; first?: Promise<IteratorResult<Piece>> }[] = [];
    for (;;) {
      for (let fresh; turns.length < PARTITIONS_AT_ONCE && (fresh = waiting.pop());) {
        const pieces = this.read(new Map([fresh]), 2);
        // Asking for the first piece sends its fetch, so that many small partitions do not wait for each other.
        turns.push({ pieces, first: pieces.next() });
      }
      const turn = turns.shift();
      if (!turn) return;
      const next = await (turn.first ?? turn.pieces.next());
      if (next.done) continue;
      turns.push({ pieces: turn.pieces });
      yield next.value;
    }
  }

  async *#piecesOf(cluster: Cluster, first: Fetched): AsyncGenerator<Piece> {
    const { partition, spans } = cluster;
    const within = (span: Span): Span[] => overlapping(spans, span).map((own) => overlapOf(own, span));
    let settled = 0n;
    for (let answer = await first; answer;) {
      const next = this.#begin(cluster, answer.batches.at(-1)?.end ?? 0n);
      const isAborted = abortFinder(answer);
      let records: FetchedRecord[] = [];
      let from = settled;
      for (const [index, batch] of answer.batches.entries()) {
        const aborted = await isAborted(batch);
        const own = batch.isMarker ? [] : within({ start: maxOffset(settled, batch.start), end: batch.end });
        if (own.length > 0) records = records.concat(await recordsOf(batch, own, { partition, aborted }));
        settled = maxOffset(settled, batch.end);
        if (records.length < RECORDS_PER_PIECE && index < answer.batches.length - 1) continue;
        yield { partition, covered: within({ start: from, end: settled }), records };
        [records, from] = [[], settled];
      }
      answer = await next;
    }
  }

  /** Starts on the first wanted offset at or after `from`. */
  #begin({ partition, spans }: Cluster, from: bigint): Fetched {
    const end = spans.at(-1)?.end ?? 0n;
    const [span] = overlapping(spans, { start: from, end });
    if (!span || from >= end) return Promise.resolve(null);
    const fetched = this.#fetch(partition, { start: maxOffset(from, span.start), end });
    // The read may end before this one's turn, and then nobody awaits it.
    fetched.catch(() => undefined);
    return fetched;
  }

  async #fetch(partition: number, span: Span): Fetched {
    for (let tries = 0; tries < MOST_EMPTY_ANSWERS; tries++) {
      // A remote store that hangs would cost the whole wait again for each try of each partition.
      if (tries > 0 && ++this.#emptyInARow >= MOST_EMPTY_ANSWERS) this.#waitMs = Math.min(this.#waitMs, USUAL_WAIT_MS);
      // Only a read-committed fetch lists the aborted transactions, but it stops at the first open one.
      const stable = await this.#ask(partition, span, READ_COMMITTED);
      if (stable.batches.length > 0) return stable;
      // A high watermark of -1 says that the broker does not know it.
      if (stable.highWatermark >= 0n && span.start >= stable.highWatermark) return null;
      if (stable.lastStableOffset >= stable.highWatermark) continue;
      const open = await this.#ask(partition, span, READ_UNCOMMITTED);
      if ((open.batches[0]?.end ?? 0n) > stable.lastStableOffset) return open;
    }
    // Even a batch that compaction has emptied is sent, so an empty answer is never a hole.
    throw new Error(`Kafka sent nothing for offset ${span.start}, though its log goes on past it. ${REMOTE_ADVICE}`);
  }

  async #ask(partition: number, { start, end }: Span, isolationLevel: number): Promise<WireFetchPartition> {
    const guess = Number(end - start) * GUESSED_RECORD_BYTES;
    const maxBytes = Math.min(this.#largestBytes, Math.max(SMALLEST_FETCH_BYTES, guess));
    const topics = [{ topic: this.topic, partitions: [{ partition, fetchOffset: String(start), maxBytes }] }];
    for (;;) {
      const reply = await this.send(partition, {
        isolationLevel,
        maxWaitTime: this.#waitMs,
        minBytes: 0,
        maxBytes,
        topics,
      });
      const answer = reply.partitions.find((own) => own.partition === partition);
      const last = answer?.batches.at(-1);
      // A broker that enforces a quota answers with nothing, and the next request waits its turn.
      if (!last && reply.throttled) continue;
      if (!answer) throw new Error(`Kafka's answer left out partition ${partition} of ${this.topic}.`);
      if (last && last.end <= start) throw new Error(`Kafka answered with other offsets than ${start} and after.`);
      if (last) this.#emptyInARow = 0;
      return answer;
    }
  }
}

export interface ReadPlan {
  title: string;
  spans: Map<number, Span[]>;
  columns: string[];
  /** Lets the partitions' records come mixed. Those of each one are still in order. */
  sideBySide?: boolean;
  /** Awaited with each piece that was fetched, before its records are visited. */
  prepare?: (records: FetchedRecord[]) => Promise<void>;
  /** Takes each record in, and gives its row of evidence or null for none. */
  visit: (record: FetchedRecord) => (() => Cell[]) | null;
  /** Asked after each piece. */
  isEnough?: () => boolean;
}

export interface ReadResult {
  read: Map<number, Span[]>;
  problems: string[];
}

/** A partition that fails part of the way keeps what was read of it, and does not stop the others. */
export async function visitRecords(fetcher: Fetcher, plan: ReadPlan, signal: AbortSignal): Promise<Answer<ReadResult>> {
  const covered = new Map([...plan.spans.keys()].map((partition): [number, Span[]] => [partition, []]));
  const problems: string[] = [];
  const rows: Cell[][] = [];
  let rowCount = 0;
  for await (const piece of plan.sideBySide ? fetcher.readSideBySide(plan.spans) : fetcher.read(plan.spans)) {
    signal.throwIfAborted();
    if ("failure" in piece) {
      if (piece.failure instanceof AclError) throw piece.failure;
      problems.push(`Partition ${piece.partition}: ${messageOf(piece.failure)}`);
      continue;
    }
    await plan.prepare?.(piece.records);
    for (const record of piece.records) {
      const row = plan.visit(record);
      if (row && ++rowCount <= MOST_ROWS_KEPT) rows.push(row());
    }
    // A partition that waits for its turn still holds its last piece, and the collector would copy those records.
    piece.records.length = 0;
    for (const span of piece.covered) covered.get(piece.partition)?.push(span);
    if (plan.isEnough?.()) break;
  }
  const read = new Map([...covered].map(([partition, spans]) => [partition, unite(spans)]));
  return { value: { read, problems }, columns: plan.columns, rows, rowCount };
}
