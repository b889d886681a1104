import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import type { TableName } from "@/lib/model/facts/table";
import type { Observed } from "@/lib/model/observed";
import type { Session } from "./session";
import { sql, tableIdentifier } from "./sql";
import { isAtLeast } from "./version";

/** Reads no row. A refused query names only the first grant that it lacks, so each table is tried on its own. */
export function tryTable(session: Session, name: TableName, everyNode: boolean): Promise<Observed<null>> {
  const each = sql`SELECT 1 AS one FROM ${tableIdentifier(name)} WHERE 0`;
  const query = everyNode ? sql`SELECT count() AS none FROM ${session.onEveryNode(each)}` : each;
  return session.select({ title: `Access to ${name.database}.${name.table}`, sql: query, live: true }, () => null);
}

/** Whether the server takes a grant on `query_log*`. */
export function takesWildcardGrants(session: Session): Promise<Observed<boolean>> {
  const query = sql`SELECT version() AS version`;
  return session.select({ title: "Version", sql: query, cells: HOLDS_NO_CONTENT }, ([row]) =>
    isAtLeast(row?.text("version") ?? "", "24.10"),
  );
}
