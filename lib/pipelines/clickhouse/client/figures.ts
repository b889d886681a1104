import type Big from "big.js";
import { decimalOf, totalOf } from "@/lib/core/decimal";
import { PlainError } from "@/lib/core/evidence/source-error";
import { sumOf } from "@/lib/model/grouping";
import type { Observed } from "@/lib/model/observed";
import type { Holders, Tagged } from "./hops";
import type { Row, Session } from "./session";
import { asDefined, nested, sql, type Sql } from "./sql";

export interface Share {
  count: number;
  sum: Big;
}

/** What to ask of some rows. */
export interface Asking {
  matches: Sql;
  isInPeriod: Sql;
  count: Sql;
  sum: Sql;
}

function shareIn(row: Row): Share {
  const sum = decimalOf(row.text("the sum"));
  if (!sum)
    throw new PlainError("The column adds up to no number, as it does with a nan or an inf in it.", "Choose another.");
  return { count: row.number("the count"), sum };
}

/** The figure that a report would get from a table. `rows` is what follows FROM. */
export function readFigure(
  session: Session,
  title: string,
  rows: Sql,
  holders: Holders,
  { matches, isInPeriod, count, sum }: Asking,
): Promise<Observed<Share>> {
  const each = sql`
    SELECT ${count} AS \`the count\`, toString(${sum}) AS \`the sum\`
    FROM ${rows}
    WHERE ${matches} AND ${isInPeriod} AND ${holders.isChosen}`;
  return session.select({ title, sql: sql`SELECT * FROM ${holders.across(each)}`, live: true }, (found) => {
    const shares = found.map(shareIn);
    return { count: sumOf(shares, (one) => one.count), sum: totalOf(shares.map((one) => one.sum)) };
  });
}

/** The same for each record whose rows match, whatever their time. */
export function readShares(
  session: Session,
  title: string,
  { query, tag, attachment }: Tagged,
  { matches, isInPeriod, count, sum }: Asking,
): Promise<Observed<Map<number, Share & { isInPeriod: boolean }>>> {
  const text = sql`
    SELECT ${asDefined(tag)} AS \`record number\`, max(${isInPeriod}) AS \`in period\`, ${count} AS \`the count\`, toString(${sum}) AS \`the sum\`
    FROM ${nested(query)}
    WHERE ${matches} GROUP BY \`record number\``;
  return session.select(
    { title, sql: text, attachment },
    (rows) =>
      new Map(rows.map((row) => [row.number("record number"), { ...shareIn(row), isInPeriod: row.flag("in period") }])),
  );
}
