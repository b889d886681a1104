import { describe, expect, test } from "vitest";
import type { Facts } from "@/lib/model/facts";
import { NOT_READ } from "@/lib/model/observed";
import { attempt, FROM_MS, NOW_MS, valueIn, worldOf } from "../classify/history.fixture";
import { awaitsFlush, isAtRest, lacksRows } from "./collect-flush";
import { coverageGapFinder } from "./coverage-gaps";

const LAST_PART_MS = NOW_MS - 60_000;

/** Offsets 3 to 5 were never written, and the logs were last flushed five seconds before the run. */
function quietTable(): Facts {
  const { facts } = worldOf({
    partitions: [(["written", "unsent", "written"] as const).map((story) => ({ story, size: 3 }))],
  });
  valueIn(facts, "ledger").written = [0n, 6n].map((start) => ({ partition: 0, start, end: start + 3n, times: 1 }));
  Object.assign(valueIn(facts, "logs")[0] ?? {}, { queryLogUntilMs: NOW_MS - 5000 });
  Object.assign(valueIn(facts, "arrivals")[0] ?? {}, { rows: 10_000, lastMs: LAST_PART_MS });
  return facts;
}

type Change = (facts: Facts) => unknown;
const set =
  (name: "table" | "unloggedParts" | "ledger", values: object): Change =>
  (facts) =>
    Object.assign(valueIn(facts, name), values);
const setFirst =
  (name: "logs" | "arrivals" | "tablePartitions", values: object): Change =>
  (facts) =>
    Object.assign(valueIn(facts, name)[0] ?? {}, values);

describe("a gap in a past window", () => {
  test("is proven without a flush where the table is at rest", () => {
    const facts = quietTable();
    expect([awaitsFlush(facts), isAtRest(facts), lacksRows(facts)]).toEqual([true, true, false]);
    expect(coverageGapFinder(facts, "UTC")(FROM_MS)?.reason).toContain("had not caught up");

    valueIn(facts, "ledger").atRest = true;
    expect(coverageGapFinder(facts, "UTC")(FROM_MS)).toBeNull();
  });

  test.each<[string, Change]>([
    ["a part is not logged yet", set("unloggedParts", { lastMs: NOW_MS, mayAwaitFlush: true })],
    ["a part's insert is not logged yet", setFirst("arrivals", { lastUnexplainedMs: LAST_PART_MS })],
    ["a node's log ends before the last part", setFirst("logs", { queryLogUntilMs: LAST_PART_MS - 1 })],
    ["the logs are archives", setFirst("logs", { archive: { query: "a", part: "b", remedy: "" } })],
    ["the consumer has not got past the gap", (facts) => valueIn(facts, "ledger").written.pop()],
    ["the commit is past the last logged batch", (facts) => valueIn(facts, "commits")[0]?.committed.set(0, 12n)],
    ["the commits are not known", (facts) => (facts.commits = NOT_READ)],
    ["an insert has no end", set("ledger", { attempts: [attempt(0, 3n, 6n, { ending: "open" })] })],
    ["an insert is asynchronous", set("ledger", { attempts: [attempt(0, 3n, 6n, { async: true })] })],
    ["a view may have left the rows out", set("table", { fedByView: true })],
    ["the rows may be queued for a shard", set("table", { distributed: { database: "a", table: "b" } })],
    ["the table has a TTL", set("table", { ttl: "day + 1" })],
    ["older rows could hide a drop", setFirst("tablePartitions", { rows: 10_001 })],
    ["rows are gone", setFirst("tablePartitions", { rows: 9_999 })],
  ])("waits for one where %s", (_, change) => {
    const facts = quietTable();
    change(facts);
    expect(isAtRest(facts)).toBe(false);
  });
});

describe("a past window that goes by ids", () => {
  function withoutTokens(): Facts {
    const facts = quietTable();
    set("ledger", { written: [], anyInsert: false })(facts);
    setFirst("arrivals", { lastUnexplainedMs: LAST_PART_MS })(facts);
    return facts;
  }

  test("needs no flush where the table is at rest", () => {
    expect([isAtRest(withoutTokens(), true), isAtRest(withoutTokens())]).toEqual([true, false]);
  });

  test.each<[string, Change]>([
    ["a part is not logged yet", set("unloggedParts", { lastMs: NOW_MS, mayAwaitFlush: true })],
    ["older rows could hide a drop", setFirst("tablePartitions", { rows: 10_001 })],
    ["rows are gone", setFirst("tablePartitions", { rows: 9_999 })],
    ["the table has a TTL", set("table", { ttl: "day + 1" })],
  ])("waits for one where %s", (_, change) => {
    const facts = withoutTokens();
    change(facts);
    expect(isAtRest(facts, true)).toBe(false);
  });
});

test("rows that are gone call for a flush, unless the engine folds rows", () => {
  const facts = quietTable();
  setFirst("tablePartitions", { rows: 9_999 })(facts);
  expect(lacksRows(facts)).toBe(true);

  set("table", { collapses: true })(facts);
  expect(lacksRows(facts)).toBe(false);
});
