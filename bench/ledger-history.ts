// What the sink did, and what follows from it. Nothing here comes from the product.

export const PARTITIONS = 64;
export const BATCH_ROWS = 100;
export const BATCH_EVERY_MS = 2;
const MOST_PLANTED = 1000;

/** One INSERT as a node's logs have it. */
export interface LoggedInsert {
  node: number;
  id: string;
  /** For a shard's share of a Distributed insert: the insert that the client sent. */
  initial?: { id: string; startedMs: number };
  token: string;
  startedMs: number;
  /** Until its parts are written, and its end is logged. */
  tookMs: number;
  /** Its rows in query_log. */
  logged: ("QueryStart" | "QueryFinish" | "ExceptionBeforeStart" | "ExceptionWhileProcessing")[];
  partRows: number;
  deduplicatedRows: number;
}

export interface History {
  topic: string;
  batches: number;
  firstMs: number;
  lastMs: number;
  /** The batches that did not get one ordinary insert. */
  planted: number[];
  /** What they got. */
  inserts: LoggedInsert[];
}

const FAILS: Partial<LoggedInsert> = { logged: ["QueryStart", "ExceptionWhileProcessing"], partRows: 0 };
const DEDUPLICATED: Partial<LoggedInsert> = { partRows: 0, deduplicatedRows: BATCH_ROWS };

/** How each insert of a batch differs from an ordinary one. `more` is how far it reaches into the next batch. */
const CASES: Record<string, (Partial<LoggedInsert> & { more?: number })[]> = {
  "never sent": [],
  failed: [FAILS],
  "failed before it started": [{ logged: ["ExceptionBeforeStart"], partRows: 0 }],
  "finished with no part": [{ partRows: 0 }],
  short: [{ partRows: BATCH_ROWS - 1 }],
  "a part and no end": [{ logged: ["QueryStart"] }],
  "deduplicated redelivery": [{}, DEDUPLICATED],
  "written redelivery": [{}, {}],
  overlap: [{ more: 7, partRows: BATCH_ROWS + 7 }],
  "only deduplicated": [DEDUPLICATED],
  "failed, then retried": [FAILS, {}],
  slow: [{ tookMs: 60_000 }],
};

export function planHistory(topic: string, batches: number, lastMs: number): History {
  const firstMs = lastMs - batches * BATCH_EVERY_MS;
  const cases = Object.values(CASES);
  const count = Math.min(MOST_PLANTED, Math.floor(batches / 1000));
  const step = Math.floor(batches / (count + 1));
  // The remainder spreads them over the partitions, whatever the step.
  const planted = Array.from({ length: count }, (_, index) => (index + 1) * step + ((index * index) % 61));
  const inserts = planted.flatMap((batch, index) =>
    (cases[index % cases.length] ?? []).map(({ more = 0, ...differences }, attempt): LoggedInsert => {
      const first = Math.floor(batch / PARTITIONS) * BATCH_ROWS;
      return {
        node: (Math.floor(index / cases.length) + attempt) % 2,
        id: `planted-${batch}-${attempt}`,
        token: `${topic}-${batch % PARTITIONS}-${first}-${first + BATCH_ROWS - 1 + more}`,
        startedMs: firstMs + batch * BATCH_EVERY_MS + attempt * 30_000,
        tookMs: 10,
        logged: ["QueryStart", "QueryFinish"],
        partRows: BATCH_ROWS,
        deduplicatedRows: 0,
        ...differences,
      };
    }),
  );
  return { topic, batches, firstMs, lastMs, planted, inserts };
}

export const endOffset = ({ batches }: History, partition: number): number =>
  Math.ceil((batches - partition) / PARTITIONS) * BATCH_ROWS;

function spanOf({ token }: LoggedInsert): { partition: number; start: number; end: number } {
  const [partition = NaN, start = NaN, last = NaN] = token.split("-").slice(-3).map(Number);
  return { partition, start, end: last + 1 };
}

function wroteWhole(insert: LoggedInsert): boolean {
  const { start, end } = spanOf(insert);
  return insert.logged.includes("QueryFinish") && insert.partRows === end - start && insert.deduplicatedRows === 0;
}

export interface LedgerLines {
  /** "partition:start-end×times" */
  written: string[];
  /** "partition:start-end" */
  irregular: string[];
}

/** Counts, for each single offset, the inserts that wrote it whole and the others that named it. */
export function trueLedger(history: History): LedgerLines {
  const lines: LedgerLines = { written: [], irregular: [] };
  for (let partition = 0; partition < PARTITIONS; partition++) {
    const size = endOffset(history, partition);
    const [written, irregular] = [new Uint8Array(size).fill(1), new Uint8Array(size)];
    for (const batch of history.planted.filter((one) => one % PARTITIONS === partition)) {
      const first = Math.floor(batch / PARTITIONS) * BATCH_ROWS;
      written.fill(0, first, first + BATCH_ROWS);
    }
    for (const insert of history.inserts.filter((one) => spanOf(one).partition === partition)) {
      const { start, end } = spanOf(insert);
      if (!wroteWhole(insert)) irregular.fill(1, start, end);
      else for (let offset = start; offset < end; offset++) written[offset] = (written[offset] ?? 0) + 1;
    }
    lines.written.push(...runsIn(written).map(([start, end, times]) => `${partition}:${start}-${end}×${times}`));
    lines.irregular.push(...runsIn(irregular).map(([start, end]) => `${partition}:${start}-${end}`));
  }
  return lines;
}

function runsIn(counts: Uint8Array): [number, number, number][] {
  const runs: [number, number, number][] = [];
  let start = 0;
  for (let offset = 1; offset <= counts.length; offset++) {
    if (counts[offset] === counts[start]) continue;
    const count = counts[start] ?? 0;
    if (count > 0) runs.push([start, offset, count]);
    start = offset;
  }
  return runs;
}

/** The ids of the inserts that a run has to list. */
export const irregularIds = ({ inserts }: History): string[] =>
  inserts.filter((insert) => !wroteWhole(insert)).map(({ id }) => id);

export const rowsWritten = ({ batches, planted, inserts }: History): number =>
  inserts.reduce((rows, { partRows }) => rows + partRows, (batches - planted.length) * BATCH_ROWS);
