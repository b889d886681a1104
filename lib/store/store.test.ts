import { sql } from "kysely";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { newId } from "./ids";
import { STALE_AFTER_MS } from "./runs";
import { sampleBundle, sampleRun, sampleSnapshot } from "./snapshot.fixture";
import type { Store } from "./store";
import { newStore, sameStore, tablesOf } from "./store.fixture";

let store: Store;

beforeEach(async () => {
  store = await newStore();
});

afterEach(() => {
  vi.useRealTimers();
});

function begin(id: string, startedAt = new Date().toISOString()): Promise<void> {
  return store.runs.begin({ ...sampleRun(), id, startedAt, recorded: false }, { kind: "count", count: 11 });
}

const directly = (statement: string) => sql.raw(statement).execute(tablesOf(store));

test("a finished run reads back whole after the store is opened again", async () => {
  await begin("run1");
  await store.runs.finish("run1", sampleSnapshot());
  await store.close();
  store = await sameStore(store);
  expect(await store.runs.snapshot("run1")).toEqual(sampleSnapshot());
  expect(await store.runs.state("run1")).toMatchObject({ status: "finished", run: sampleRun() });
  expect(await store.runs.claim("run1")).toEqual({ kind: "count", count: 11 });
});

test.each([
  "UPDATE runs SET pipeline = 'other'",
  "UPDATE run_snapshots SET run = '{}'",
  "UPDATE run_claims SET claim = claim",
  "DELETE FROM run_snapshots",
])("the database itself refuses %s on a finished run", async (statement) => {
  await begin("run1");
  await store.runs.finish("run1", sampleSnapshot());
  await expect(directly(statement)).rejects.toThrow("frozen");
});

test("the audit log is numbered in order, and the database refuses to rewrite it", async () => {
  const entry = { actor: { kind: "account", name: "oncall" }, action: "sign-in", target: null } as const;
  for (const detail of ["a", "b", "c"]) await store.audit.append({ ...entry, detail });
  expect(await store.audit.list({ before: 3, limit: 5 })).toMatchObject([
    { id: 2, detail: "b" },
    { id: 1, detail: "a" },
  ]);
  expect(await store.audit.list({ before: Number.MAX_SAFE_INTEGER, limit: 5 })).toHaveLength(3);
  await expect(directly("UPDATE audit_log SET detail = ''")).rejects.toThrow("cannot be rewritten");
});

test("a run can be deleted whole", async () => {
  await store.bundles.add(sampleBundle());
  await directly("DELETE FROM runs");
  expect(await store.runs.snapshot("run1")).toBeNull();
});

test("of a finish and a cancel, the first holds", async () => {
  await begin("a");
  await store.runs.stop("a", "cancelled");
  await store.runs.finish("a", sampleSnapshot());
  await begin("b");
  await store.runs.finish("b", sampleSnapshot());
  await store.runs.stop("b", "cancelled");
  expect(await store.runs.summary("a")).toMatchObject({ status: "cancelled", result: null });
  expect(await store.runs.snapshot("a")).toBeNull();
  expect(await store.runs.summary("b")).toMatchObject({ status: "finished", result: { outcome: "rows-missing" } });
});

test("a silent run reads as interrupted, until it is heard from again", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  await begin("run1");
  vi.advanceTimersByTime(STALE_AFTER_MS);
  expect((await store.runs.state("run1"))?.status).toBe("running");
  vi.advanceTimersByTime(1);
  expect((await store.runs.state("run1"))?.status).toBe("interrupted");
  expect(await store.runs.heartbeat("run1", null)).toBe(true);
  expect((await store.runs.state("run1"))?.status).toBe("running");
});

test("pages neither skip nor repeat runs that started in the same millisecond", async () => {
  for (const id of ["b", "c", "a"]) await begin(id, "2026-12-24T03:00:00Z");
  await begin("0", "2026-12-24T03:00:00.500Z");
  const first = await store.runs.list({ limit: 2 });
  const second = await store.runs.list({ limit: 2, before: first.at(-1) });
  expect([...first, ...second].map((run) => run.id)).toEqual(["0", "c", "b", "a"]);
});

test("a store from a newer version is refused", async () => {
  await directly("INSERT INTO migrations VALUES (999, '')");
  await expect(sameStore(store)).rejects.toThrow(/newer Rowtrace \(store version 999/);
});

test("run ids fit in an address and do not repeat", () => {
  const ids = new Set(Array.from({ length: 1000 }, newId));
  expect([...ids].filter((id) => /^[a-z\d]{16}$/.test(id))).toHaveLength(1000);
});
