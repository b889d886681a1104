import { sql } from "kysely";
import { expect, inject, test } from "vitest";
import type { Store } from "./store";
import { newStore, placeOfVersion7, storeAt, tablesOf } from "./store.fixture";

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
