import type { AsyncInsert, Attempt } from "@/lib/model/facts/ledger";
import type { TableShape } from "@/lib/model/facts/table";

type Table = Pick<TableShape, "collapses" | "distributed">;

/** What became of one insert's rows in a flush, or null where the flush's parts do not say. */
function shareOf({ status, repeatsToken, flush }: AsyncInsert, table: Table): "written" | "repeat" | "failed" | null {
  if (status === "ParsingError") return "failed";
  if (flush.unsureRows > 0) return null;
  if (flush.partRows === flush.rows) return "written";
  // Another shard's parts are under another query id, and those of a late flush may not be logged yet.
  if (table.distributed) return null;
  if (status !== "Ok") return flush.partRows + flush.deduplicatedRows === 0 && !flush.late ? "failed" : null;
  if (flush.partRows === flush.rows - flush.repeatedRows) return repeatsToken ? "repeat" : "written";
  if (flush.partRows === 0) return flush.deduplicatedRows > 0 ? "repeat" : null;
  return table.collapses && flush.deduplicatedRows === 0 && !repeatsToken ? "written" : null;
}

/** The attempt as if it had written its own parts. It stays `async` where they cannot be told from the others'. */
export function withFlush(attempt: Attempt, insert: AsyncInsert, table: Table): Attempt {
  const traced = { ...attempt, async: false, reportedRows: insert.rows };
  switch (shareOf(insert, table)) {
    case "written":
      return { ...traced, partRows: insert.rows };
    case "repeat":
      return { ...traced, deduplicatedRows: insert.rows };
    case "failed":
      // A client that waited has been told, and its own insert is logged as failed.
      return {
        ...traced,
        reportedRows: 0,
        ...(attempt.ending === "finished" && { flushFailed: true, error: insert.error }),
      };
    case null:
      return { ...attempt, async: true, ...(!insert.flush.late && { queuedUntilMs: attempt.startedMs }) };
  }
}
