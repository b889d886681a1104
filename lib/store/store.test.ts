import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import Database from "better-sqlite3";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { StoreError } from "./errors";
import { newRunId } from "./run-id";
import { STALE_AFTER_MS } from "./run-rows";
import { sampleRun, sampleSnapshot } from "./snapshot.fixture";
import { explainOpenFailure, openStore, type Store, STORE_FILE } from "./store";

let directory: string;
let store: Store;

beforeEach(async () => {
  directory = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-store-"));
  store = await openStore(directory);
});

afterEach(async () => {
  vi.useRealTimers();
  await store.close();
  fs.rmSync(directory, { recursive: true });
});

function begin(id: string, startedAt = new Date().toISOString()): Promise<void> {
  return store.runs.begin({ ...sampleRun(), id, startedAt, recorded: false }, { kind: "count", count: 11 });
}

function openDirectly(): Database.Database {
  const database = new Database(path.join(directory, STORE_FILE));
  onTestFinished(() => void database.close());
  return database;
}

test("a finished run reads back whole after the store is opened again", async () => {
  await begin("run1");
  await store.runs.finish("run1", sampleSnapshot());
  await store.close();
  store = await openStore(directory);
  expect(await store.runs.snapshot("run1")).toEqual(sampleSnapshot());
  expect(await store.runs.state("run1")).toMatchObject({ status: "finished", run: sampleRun() });
  expect(await store.runs.claim("run1")).toEqual({ kind: "count", count: 11 });
  expect(fs.statSync(path.join(directory, STORE_FILE)).mode & 0o077).toBe(0);
});

test.each([
  "UPDATE runs SET pipeline = 'other'",
  "UPDATE run_snapshots SET run = '{}'",
  "UPDATE run_claims SET claim = x'00'",
  "DELETE FROM run_snapshots",
])("the database itself refuses %s on a finished run", async (statement) => {
  await begin("run1");
  await store.runs.finish("run1", sampleSnapshot());
  expect(() => openDirectly().exec(statement)).toThrow("frozen");
});

test("a run can be deleted whole", async () => {
  await store.runs.addRecorded(sampleSnapshot());
  openDirectly().exec("DELETE FROM runs");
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
  openDirectly().exec("INSERT INTO migrations VALUES (999, '')");
  await expect(openStore(directory)).rejects.toThrow(/newer Rowtrace \(store version 999/);
});

test("a folder that cannot be made, and a file that is no store, are explained", async () => {
  await expect(openStore(path.join(directory, STORE_FILE, "below"))).rejects.toThrow(/Cannot write.*ROWTRACE_DATA_DIR/);
  const other = path.join(directory, "other");
  fs.mkdirSync(other);
  fs.writeFileSync(path.join(other, STORE_FILE), "not a database, only some text that is long enough");
  await expect(openStore(other)).rejects.toThrow("not a Rowtrace store");
});

test("a missing native driver is explained", () => {
  const explained = explainOpenFailure(new Error("Could not locate the bindings file. Tried: …"), "file");
  expect(explained).toBeInstanceOf(StoreError);
  expect(String(explained)).toContain("npm rebuild better-sqlite3");
});

test("run ids fit in an address and do not repeat", () => {
  const ids = new Set(Array.from({ length: 1000 }, newRunId));
  expect([...ids].filter((id) => /^[a-z\d]{16}$/.test(id))).toHaveLength(1000);
});
