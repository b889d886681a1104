import { sql } from "kysely";
import { expect, inject, test } from "vitest";
import { NOT_READ } from "@/lib/model/observed";
import { pack } from "./packed-json";
import { finishedColumns, newRow } from "./runs";
import { sampleBundle, sampleRun, sampleSnapshot } from "./snapshot.fixture";
import type { Store } from "./store";
import { newStore, placeOfVersion7, storeAt, tablesAt, tablesOf } from "./store.fixture";

const IN_SQLITE = [
  "SELECT name, strict FROM pragma_table_list",
  "SELECT t.name AS of, c.* FROM sqlite_schema t, pragma_table_info(t.name) c",
  "SELECT t.name AS of, k.* FROM sqlite_schema t, pragma_foreign_key_list(t.name) k",
  "SELECT i.*, c.name AS of, c.seqno FROM sqlite_schema t, pragma_index_list(t.name) i, pragma_index_info(i.name) c",
  "SELECT name, tbl_name, sql LIKE '%autoincrement%' AS counts, sql LIKE '%check %' AS checks FROM sqlite_schema",
];

const IN_POSTGRES = [
  `SELECT table_name, column_name, ordinal_position, data_type, is_nullable, collation_name, identity_generation
    FROM information_schema.columns WHERE table_schema = current_schema()`,
  "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = current_schema()::regnamespace",
  "SELECT replace(indexdef, current_schema(), '') FROM pg_indexes WHERE schemaname = current_schema()",
  `SELECT replace(pg_get_triggerdef(t.oid), current_schema(), ''), prosrc FROM pg_trigger t JOIN pg_proc p ON p.oid = tgfoid
    WHERE pronamespace = current_schema()::regnamespace`,
];

async function schemaOf(store: Store): Promise<string[]> {
  const db = tablesOf(store);
  const answers = await Promise.all(
    (inject("postgres") ? IN_POSTGRES : IN_SQLITE).map((query) => sql.raw(query).execute(db)),
  );
  return answers.flatMap(({ rows }) => rows.map((row) => JSON.stringify(row))).sort();
}

test("a new store has the schema of one that was migrated from version 7", async () => {
  const migrated = await schemaOf(await storeAt(await placeOfVersion7()));
  expect(migrated.join()).toContain("run_snapshots_frozen");
  expect(await schemaOf(await newStore())).toEqual(migrated);
});

const IDENTITY = [{ from: "value", field: "id", column: "id" }];
const UNREAD = { lineage: NOT_READ, logHistory: NOT_READ };
const CURRENT = { scope: { destination: "index", identity: IDENTITY }, facts: { lineage: 1, logHistory: 2 } };
const BLANK = { scope: { destination: "table", identity: null }, facts: UNREAD };

/** Version 7's store, with an imported run for each basis. */
async function migratedWith(bases: Record<string, Buffer>): Promise<Store> {
  const place = await placeOfVersion7();
  const db = tablesAt(place);
  for (const [id, basis] of Object.entries(bases)) {
    const run = sampleRun({ id });
    await db
      .insertInto("runs")
      .values({ ...newRow({ ...run, recorded: true }), ...finishedColumns(run) })
      .execute();
    const row = { runId: id, formatVersion: 1, run: JSON.stringify(run), basis };
    await db.insertInto("run_snapshots").values(row).execute();
  }
  return storeAt(place);
}

test.each([
  [
    "no destination",
    { scope: { identity: IDENTITY, fromMs: 1 }, facts: { nowMs: 2 } },
    { scope: { identity: IDENTITY, fromMs: 1, destination: "table" }, facts: { nowMs: 2, ...UNREAD } },
  ],
  ["nothing lacking", CURRENT, CURRENT],
  ["an identity that is none", { scope: { identity: "id" }, facts: {} }, BLANK],
  ["no scope and no facts", { scope: null, facts: null }, BLANK],
])("a run with %s is whole, whether it was imported before the migration or after", async (_case, basis, whole) => {
  const { runs, bundles } = await migratedWith({ before: await pack(basis) });
  await bundles.add(sampleBundle({ ...sampleSnapshot({ id: "after" }), ...basis }));
  for (const id of ["before", "after"]) {
    expect(await runs.snapshot(id)).toEqual({ ...sampleSnapshot({ id }), ...whole });
  }
});

test("a damaged run does not stop the migration, and its result still opens", async () => {
  const { runs } = await migratedWith({ damaged: Buffer.from("not gzip") });
  expect(await runs.state("damaged")).toHaveProperty("run", sampleRun({ id: "damaged" }));
});
