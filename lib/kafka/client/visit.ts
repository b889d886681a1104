import { MOST_ROWS_KEPT, type Answer, type Cell } from "@/lib/core/evidence/recorder";
import { messageOf } from "@/lib/core/evidence/source-error";
import { unite, type Span } from "@/lib/model/span";
import { AclError } from "./acls";
import type { Fetcher } from "./fetch";
import type { FetchedRecord } from "./record-batch";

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
