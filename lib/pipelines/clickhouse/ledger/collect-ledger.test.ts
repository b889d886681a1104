import { expect, test } from "vitest";
import type { AsyncInsert, Attempt } from "@/lib/model/facts/ledger";
import { withFlush } from "./collect-async";

const TABLE = { collapses: false, distributed: null };

const attempt = (own: Partial<Attempt> = {}): Attempt => ({
  ...{ partition: 0, start: 0n, end: 5n, token: "orders-0-0-4", queryId: "q", startedMs: 1000, ending: "finished" },
  ...{ errorCode: 0, error: "", reportedRows: 0, partRows: 0, deduplicatedRows: 0, partBytes: 0 },
  ...{ allowsBadRows: false, async: false, ...own },
});

const WRITTEN = { async: false, partRows: 5, deduplicatedRows: 0 };
const REPEAT = { async: false, partRows: 0, deduplicatedRows: 5 };
const FAILED = { async: false, partRows: 0, flushFailed: true, error: "why" };
const UNTRACED = { async: true, partRows: 0 };
const SHARDED = { distributed: { database: "shop", table: "orders_all" } };

test.each([
  { name: "all rows are stored", flush: { partRows: 12 }, is: WRITTEN },
  { name: "a repeat is stored again", repeatsToken: true, flush: { partRows: 12, repeatedRows: 5 }, is: WRITTEN },
  { name: "just the repeat is left out", repeatsToken: true, flush: { partRows: 7, repeatedRows: 5 }, is: REPEAT },
  { name: "just another's repeat is left out", flush: { partRows: 9, repeatedRows: 3 }, is: WRITTEN },
  { name: "the whole flush is deduplicated", flush: { deduplicatedRows: 12 }, is: REPEAT },
  { name: "rows are short and no repeat explains it", flush: { partRows: 7 }, is: UNTRACED },
  { name: "the engine folded some", table: { collapses: true }, flush: { partRows: 7 }, is: WRITTEN },
  { name: "no part is logged", flush: {}, is: UNTRACED },
  { name: "a part has error 319", status: "FlushError", flush: { unsureRows: 12 }, is: UNTRACED },
  { name: "it could not be parsed", status: "ParsingError", flush: { partRows: 12 }, is: FAILED },
  { name: "the flush failed", status: "FlushError", flush: {}, is: FAILED },
  { name: "it failed after its part was stored", status: "FlushError", flush: { partRows: 12 }, is: WRITTEN },
  { name: "it failed halfway", status: "FlushError", flush: { partRows: 7 }, is: UNTRACED },
  { name: "it failed after the run began", status: "FlushError", flush: { late: true }, is: UNTRACED },
  { name: "it failed, and a shard may have its share", status: "FlushError", table: SHARDED, flush: {}, is: UNTRACED },
])("a flush of 12 rows, 5 of them the insert's: $name", ({ status = "Ok", repeatsToken = false, table, flush, is }) => {
  const none = { late: false, repeatedRows: 0, partRows: 0, deduplicatedRows: 0, unsureRows: 0 };
  const insert: AsyncInsert = { status, rows: 5, error: "why", repeatsToken, flush: { rows: 12, ...none, ...flush } };
  expect(withFlush(attempt({ async: true }), insert, { ...TABLE, ...table })).toMatchObject(is);
});
