import type { TableName } from "@/lib/model/facts/table";
import { sumOf } from "@/lib/model/grouping";
import { evidenceOf, observed, type Observed } from "@/lib/model/observed";
import type { Session } from "./session";
import { sql, tableIdentifier } from "./sql";
import { partsOf } from "./system-logs";

const MOST_PARTS = 20;
const LARGEST_PART_ROWS = 200_000;

export interface RowsShown {
  /** By system.parts, in the parts that were counted. */
  held: number;
  shown: number;
}

function readNewParts(session: Session, storage: TableName, title: string): Promise<Observed<Map<string, number>>> {
  const query = sql`
    SELECT name, rows FROM system.parts
    WHERE ${partsOf(storage)} AND active AND rows BETWEEN 1 AND ${LARGEST_PART_ROWS} AND NOT has_lightweight_delete
    ORDER BY modification_time DESC, name LIMIT ${MOST_PARTS}`;
  return session.select(
    { title, sql: query, live: true },
    (rows) => new Map(rows.map((row) => [row.text("name"), row.number("rows")])),
  );
}

/**
 * A row policy hides rows with no error, and only an administrator may list policies. A part never changes, though, so
 * one that shows fewer rows than it holds gives the policy away.
 */
export async function readRowsShown(session: Session, storage: TableName): Promise<Observed<RowsShown>> {
  const before = await readNewParts(session, storage, "Newest parts");
  if (!before.ok) return before;
  if (before.value.size === 0) return observed({ held: 0, shown: 0 }, before.evidence);
  const query = sql`
    SELECT _part AS \`part name\`, count() AS \`row count\` FROM ${tableIdentifier(storage)}
    WHERE _part IN (${[...before.value.keys()]}) GROUP BY _part ORDER BY _part`;
  const counted = await session.select(
    { title: "Rows shown of those parts", sql: query, live: true },
    (rows) => new Map(rows.map((row) => [row.text("part name"), row.number("row count")])),
  );
  if (!counted.ok) return counted;
  // A part that was merged away meanwhile shows no row either.
  const after = await readNewParts(session, storage, "Newest parts, again");
  if (!after.ok) return after;
  const lasting = [...before.value].filter(([name]) => after.value.has(name) || counted.value.has(name));
  const held = sumOf(lasting, ([, rows]) => rows);
  const shown = sumOf(lasting, ([name]) => counted.value.get(name) ?? 0);
  return observed({ held, shown }, evidenceOf(before, counted, after));
}
