import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { StoreError } from "./errors";
import { explainOpenFailure, STORE_FILE } from "./sqlite";
import { openStore } from "./store";

const directory = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-sqlite-"));

beforeAll(async () => {
  await (await openStore(directory)).close();
});

afterAll(() => {
  fs.rmSync(directory, { recursive: true });
});

test("only its owner can read the file", () => {
  expect(fs.statSync(path.join(directory, STORE_FILE)).mode & 0o077).toBe(0);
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
