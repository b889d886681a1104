import type { TableShape } from "@/lib/model/facts/table";
import { distinct, sumOf } from "@/lib/model/grouping";
import { evidenceOf, observed, type Observed } from "@/lib/model/observed";
import { UNCACHED } from "./lookup";
import { NODE_NAME, type Session } from "./session";
import { sql, tableIdentifier, type Sql } from "./sql";
import { partsOf } from "./system-logs";

const MOST_PARTS = 20;
const LARGEST_PART_ROWS = 200_000;

export interface RowsShown {
  /** By system.parts, in the parts that were counted. */
  held: number;
  shown: number;
}

type Table = Pick<TableShape, "storage" | "onlyHere">;

/** A load balancer sends the three queries to different nodes, so each is asked of all. */
function countByPart(session: Session, table: Table, title: string, each: Sql): Promise<Observed<Map<string, number>>> {
  const query = table.onlyHere ? each : sql`SELECT * FROM ${session.onEveryNode(each)}`;
  return session.select(
    { title, sql: query, live: true },
    (rows) => new Map(rows.map((row) => [`${row.text("on node")} ${row.text("part name")}`, row.number("row count")])),
  );
}

function readNewParts(session: Session, table: Table, title: string): Promise<Observed<Map<string, number>>> {
  const each = sql`
    SELECT ${NODE_NAME} AS \`on node\`, name AS \`part name\`, rows AS \`row count\` FROM system.parts
    WHERE ${partsOf(table.storage)} AND active AND rows BETWEEN 1 AND ${LARGEST_PART_ROWS} AND NOT has_lightweight_delete
    ORDER BY modification_time DESC, name LIMIT ${MOST_PARTS}`;
  return countByPart(session, table, title, each);
}

/**
 * A row policy hides rows with no error, and only an administrator may list policies. A part never changes, though, so
 * one that shows fewer rows than it holds gives the policy away.
 */
export async function readRowsShown(session: Session, table: Table): Promise<Observed<RowsShown>> {
  const before = await readNewParts(session, table, "Newest parts");
  if (!before.ok) return before;
  if (before.value.size === 0) return observed({ held: 0, shown: 0 }, before.evidence);
  const names = distinct([...before.value.keys()].map((key) => key.slice(key.lastIndexOf(" ") + 1)));
  const each = sql`
    SELECT ${NODE_NAME} AS \`on node\`, _part AS \`part name\`, count() AS \`row count\` FROM ${tableIdentifier(table.storage)}
    WHERE _part IN (${names}) AND ${UNCACHED} GROUP BY _part ORDER BY _part`;
  const counted = await countByPart(session, table, "Rows shown of those parts", each);
  if (!counted.ok) return counted;
  // A part that was merged away meanwhile shows no row either.
  const after = await readNewParts(session, table, "Newest parts, again");
  if (!after.ok) return after;
  const lasting = [...before.value].filter(([name]) => after.value.has(name) || counted.value.has(name));
  const held = sumOf(lasting, ([, rows]) => rows);
  const shown = sumOf(lasting, ([name]) => counted.value.get(name) ?? 0);
  return observed({ held, shown }, evidenceOf(before, counted, after));
}
