import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import pg from "pg";
import { inject, onTestFinished } from "vitest";
import type { StoreAddress } from "@/lib/model/connections";
import type { Database } from "./database";
import { newId } from "./ids";
import { openPostgres } from "./postgres/open";
import { fileIn, openSqlite } from "./sqlite";
import { openStore, type Store } from "./store";

declare module "vitest" {
  interface ProvidedContext {
    /** A superuser's. Only the project "postgres" has it, which runs these folders' tests a second time. */
    postgres?: StoreAddress;
  }
}

const places = new WeakMap<Store, string | StoreAddress>();

async function asOwner(owner: StoreAddress, statements: string): Promise<void> {
  const client = new pg.Client({ ...owner, user: owner.username });
  await client.connect();
  await client.query(statements).finally(() => client.end());
}

function newFolder(): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-store-"));
  onTestFinished(() => {
    fs.rmSync(folder, { recursive: true, force: true });
  });
  return folder;
}

/** Where a store can be made, until the test ends: a folder, or a user with a schema of its own and no other right. */
export async function newPlace(): Promise<string | StoreAddress> {
  const owner = inject("postgres");
  if (!owner) return newFolder();
  const username = `store_${newId()}`;
  await asOwner(owner, `CREATE USER ${username} PASSWORD '${owner.password}'; CREATE SCHEMA AUTHORIZATION ${username}`);
  return { ...owner, username };
}

/** A file that a release wrote. Never make one again with a later build. */
export const released = (name: string): Buffer => fs.readFileSync(new URL(`released/${name}`, import.meta.url));

/** A store as version 7 left it. In PostgreSQL, that version's own statements make the tables for the same rows. */
export async function placeOfVersion7(): Promise<string | StoreAddress> {
  const [place, folder] = [await newPlace(), newFolder()];
  fs.writeFileSync(fileIn(typeof place === "string" ? place : folder), gunzipSync(released("store-7.db.gz")));
  if (typeof place === "string") return place;
  const statements = gunzipSync(released("store-7-postgres.sql.gz")).toString();
  await asOwner(place, `SET search_path = ${place.username}; ${statements}`);
  const [from, to] = [tablesAt(folder), tablesAt(place)];
  // In the order of their making, which is that of their foreign keys.
  for (const [, name] of statements.matchAll(/CREATE TABLE (\w+)/g)) {
    const table = name as "runs";
    const rows = await from.selectFrom(table).selectAll().execute();
    if (rows.length > 0) await to.insertInto(table).values(rows).execute();
  }
  await asOwner(place, "SELECT setval('audit_log_id_seq', 1000), setval('alerts_seq_seq', 1000)");
  return place;
}

/** Open until the test ends. */
export async function storeAt(place: string | StoreAddress): Promise<Store> {
  const store = await openStore(place);
  places.set(store, place);
  onTestFinished(() => store.close());
  return store;
}

export const newStore = async (): Promise<Store> => storeAt(await newPlace());

function placeOf(store: Store): string | StoreAddress {
  const place = places.get(store);
  if (place === undefined) throw new Error("This store did not come from newStore().");
  return place;
}

/**
 * The store as a second process has it. SQLite waits for a lock by blocking the thread, so on it the two must not be
 * in transactions at once. To race calls, make them on one store: on PostgreSQL each gets a connection of its own.
 */
export const sameStore = (store: Store): Promise<Store> => storeAt(placeOf(store));

/** The store's tables, for what no store's method does. */
export const tablesOf = (store: Store): Database["db"] => tablesAt(placeOf(store));

/** The same, with no migration run. */
export function tablesAt(place: string | StoreAddress): Database["db"] {
  const { db } = typeof place === "string" ? openSqlite(place) : openPostgres(place);
  onTestFinished(() => db.destroy());
  return db;
}

/** All that is stored, as text to search. Of SQLite it is the files, with whatever deleted rows have left in them. */
export async function everythingIn(store: Store): Promise<string> {
  const place = placeOf(store);
  if (typeof place === "string") {
    return fs
      .readdirSync(place)
      .map((file) => fs.readFileSync(path.join(place, file), "latin1"))
      .join();
  }
  const db = tablesOf(store);
  const tables = (await db.introspection.getTables()).filter(({ schema }) => schema === place.username);
  const rows = tables.map(({ name }) => db.selectFrom(name as "runs").selectAll());
  return JSON.stringify(await Promise.all(rows.map((query) => query.execute())));
}
