import type { TestProject } from "vitest/node";
import { startPostgres } from "./database-servers";

/** The global set-up of the project "postgres": one server, in which each test makes a schema. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const server = await startPostgres();
  // The locale of a usual server, under which text does not sort by its bytes.
  await server.sql("CREATE DATABASE store TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'tr-TR'");
  const { host, port, username, password } = server.connection;
  project.provide("postgres", { host, port, username, password, database: "store", tls: null, setting: "store.url" });
  return server.stop;
}
