import type { Observed } from "@/lib/model/observed";
import { deletingRules, lifetimeMs } from "@/lib/model/ttl";
import type { Session } from "./session";
import { sql } from "./sql";
import { SYSTEM_LOGS } from "./system-logs";

/** The shorter of the TTLs of query_log and part_log, or of their archives. Null where neither has one. */
export function readLogLifetime(session: Session): Promise<Observed<number | null>> {
  const tables = (["query", "part"] as const).map((log) => {
    const { database = "system", table = SYSTEM_LOGS[log] } = session.connection.logs?.[log] ?? {};
    return sql`(${database}, ${table})`;
  });
  const each = sql`
    SELECT name, extract(engine_full, ' TTL (.+?)(?: SETTINGS |$)') AS ttl
    FROM system.tables WHERE (database, name) IN (${tables})`;
  const query = sql`
    SELECT DISTINCT name, ttl FROM ${session.onEveryNode(each)}
    ORDER BY name, ttl`;
  return session.select({ title: "TTL of the logs", sql: query }, (rows) =>
    lifetimeMs(rows.flatMap((row) => deletingRules(row.text("ttl"))).join(", ")),
  );
}

/** The server's default, for a table that does not set its own. */
export function readDeduplicationWindow(session: Session, replicated: boolean): Promise<Observed<number>> {
  const name = `${replicated ? "" : "non_"}replicated_deduplication_window`;
  const query = sql`SELECT name, value FROM system.merge_tree_settings WHERE name = ${name}`;
  return session.select({ title: "Default deduplication window", sql: query }, ([row]) => row?.number("value") ?? 0);
}
