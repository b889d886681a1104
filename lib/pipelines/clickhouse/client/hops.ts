import type { CellRules } from "@/lib/core/masking/cells";
import { bareType, integerRange, timeType } from "@/lib/kafka/identity/column-type";
import { MASKED } from "@/lib/model/evidence";
import { dotted } from "@/lib/model/facts/table";
import { groupBy } from "@/lib/model/grouping";
import { gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset, minOffset } from "@/lib/model/span";
import type { RouteTable, TableColumn } from "./definitions";
import { millisecondsOf, UNCACHED } from "./lookup";
import { readReplicas } from "./replicas";
import { NODE_NAME, type Attachment, type Row, type Session, type TableCollection } from "./session";
import { asDefined, identifier, instant, nested, NOTHING, sql, tableIdentifier, unionOf, type Sql } from "./sql";
import { readHolders } from "./table";

/** How to read each of a table's rows once, across its shards. */
export interface Holders {
  /** A table expression with what a query gives on the nodes. */
  across: (each: Sql) => Sql;
  /** True on one replica of each shard. */
  isChosen: Sql;
  /** A row that they lack may be on a replica that they have yet to fetch it from. */
  mayLag: boolean;
}

export async function readTableHolders(
  { clickhouse, facts }: TableCollection,
  table: RouteTable,
): Promise<Observed<Holders>> {
  const everyNode = valueOf(facts.nodes)?.answered.length ?? 1;
  const nodes =
    clickhouse.cluster === null
      ? observed([""], [])
      : await clickhouse.once(`holders ${dotted(table.readAs)}`, () => readHolders(clickhouse, table.readAs));
  if (!nodes.ok) return nodes;
  // A Buffer table shows its destination's rows too, which every replica of that would show again.
  const stored = table.engine === "Buffer" ? clickhouse.steps.find(({ source }) => source === table)?.table : table;
  const replicas = stored?.engine.startsWith("Replicated") ? await readReplicas(clickhouse, stored) : observed([], []);
  if (!replicas.ok) return replicas;
  const isEverywhere = nodes.value.length === everyNode && clickhouse.cluster !== null;
  if (
    (!isEverywhere && nodes.value.length !== 1) ||
    (replicas.value.length > 0 && replicas.value.length < nodes.value.length)
  ) {
    return gap(
      `Only some nodes have \`${dotted(table.readAs)}\`.`,
      "Set the connection's `cluster` to one whose nodes all have it.",
      nodes.evidence,
    );
  }
  const chosen = [...groupBy(replicas.value, ({ path }) => path).values()].flatMap(
    (shard) => shard.find(({ behind }) => !behind) ?? shard.slice(0, 1),
  );
  const names = table.engine.startsWith("Shared")
    ? nodes.value.slice(0, 1)
    : table.engine === "Buffer"
      ? []
      : chosen.map(({ node }) => node);
  for (const read of [nodes, replicas]) clickhouse.recorder.forget(read);
  const holders: Holders = {
    across: (each) => (isEverywhere ? clickhouse.onEveryNode(each) : nested(each)),
    isChosen: isEverywhere && names.length > 0 ? sql`${NODE_NAME} IN (${names})` : sql`1`,
    mayLag: chosen.some(({ behind }) => behind) || (valueOf(facts.nodes)?.shortfall ?? null) !== null,
  };
  return observed(holders, []);
}

/** A zone-less time is printed in each node's own zone, so times are hashed as numbers. */
export const termOf = ({ name, type }: Pick<TableColumn, "name" | "type">): Sql =>
  timeType(type)?.dateOnly === false ? millisecondsOf(name) : identifier(name);

const hashOf = (terms: Sql[]): Sql => (terms.length > 0 ? sql`sipHash64(toString(tuple(${terms})))` : sql`toUInt64(0)`);

/** A query whose rows each have a record's number, and what it needs sent beside it. */
export interface Tagged {
  query: Sql;
  tag: string;
  attachment: Attachment;
}

/** How the rows of one table are told apart. */
export interface Keys {
  /** All that is compared. */
  row: Sql[];
  /** What names a row whatever its other values, or a group. */
  key: Sql[];
  /** The columns by which the table can be narrowed. */
  bounded: TableColumn[];
}

export interface Expected {
  record: number;
  row: string;
  key: string;
  count: number;
}

// A row whose time was read in another zone is still found, and so not called missing.
const ZONE_MS = 26 * 3_600_000;

export const canBound = ({ type }: TableColumn): boolean =>
  !type.includes("Nullable") && (timeType(type) ?? integerRange(bareType(type))) !== null;

/** The least and the greatest value of each bounded column. */
export type Bounds = Map<string, [bigint, bigint]>;

export function widened(bounds: Bounds, more: Bounds): Bounds {
  for (const [name, [low, high]] of more) {
    const [least, most] = bounds.get(name) ?? [low, high];
    bounds.set(name, [minOffset(least, low), maxOffset(most, high)]);
  }
  return bounds;
}

export function within(bounded: TableColumn[], bounds: Bounds): Sql {
  return bounded.reduce((all, { name, type }) => {
    const [least, most] = bounds.get(name) ?? [0n, 0n];
    const time = timeType(type);
    const at = (ms: bigint, by: number): Sql => instant(Math.min(Math.max(0, Number(ms) + by), Date.UTC(2106, 0)));
    const edge = (ms: bigint, by: number): Sql => (time?.dateOnly ? sql`toDate(${at(ms, 0)})` : at(ms, by));
    if (time && (least <= 0n || most > Date.UTC(2105, 0))) return all;
    return sql`${all} AND ${identifier(name)} BETWEEN ${time ? edge(least, -ZONE_MS) : least} AND ${time ? edge(most, ZONE_MS) : most}`;
  }, UNCACHED);
}

/** Even a hash gives a masked value away to someone who can guess it. */
const cells: CellRules = (column) => (/ (hash|as text)$/.test(column) ? () => MASKED : undefined);

const noteOn = ({ name, columns }: Attachment): Sql =>
  asDefined(`-- Sent with the query, as external data: ${name} (${columns.replace(/\s+/g, " ")})`);

/** Runs the views on the records. Only hashes come back. */
export function readExpected(
  session: Session,
  title: string,
  rows: Tagged,
  keys: Keys,
): Promise<Observed<{ expected: Expected[]; bounds: Bounds }>> {
  const edges = keys.bounded.flatMap(({ name, type }, index) => {
    const value = timeType(type) ? millisecondsOf(name) : identifier(name);
    return [
      sql`min(min(${value})) OVER () AS ${identifier(`least ${index} as text`)}`,
      sql`max(max(${value})) OVER () AS ${identifier(`most ${index} as text`)}`,
    ];
  });
  const shown = [
    sql`${asDefined(rows.tag)} AS \`record number\``,
    sql`${hashOf(keys.row)} AS \`row hash\``,
    sql`${hashOf(keys.key)} AS \`key hash\``,
    sql`count() AS \`row count\``,
  ];
  const query = sql`
    ${noteOn(rows.attachment)}
    SELECT ${[...shown, ...edges]}
    FROM ${nested(rows.query)}
    GROUP BY \`record number\`, \`row hash\`, \`key hash\` ORDER BY \`record number\`, \`row hash\``;
  return session.select({ title, sql: query, attachment: rows.attachment, cells }, (found) => ({
    expected: found.map((row) => ({ record: row.number("record number"), ...heldIn(row) })),
    bounds: new Map(
      found
        .slice(0, 1)
        .flatMap((row) =>
          keys.bounded.map(({ name }, index): [string, [bigint, bigint]] => [
            name,
            [row.offset(`least ${index} as text`), row.offset(`most ${index} as text`)],
          ]),
        ),
    ),
  }));
}

/** The numbers of the records that make any row. */
export function readKept(session: Session, title: string, rows: Tagged): Promise<Observed<Set<number>>> {
  const query = sql`
    ${noteOn(rows.attachment)}
    SELECT DISTINCT ${asDefined(rows.tag)} AS \`record number\` FROM ${nested(rows.query)} ORDER BY 1`;
  return session.select(
    { title, sql: query, attachment: rows.attachment },
    (found) => new Set(found.map((row) => row.number("record number"))),
  );
}

export function readTypes(session: Session, rows: Tagged, columns: string[]): Promise<Observed<Map<string, string>>> {
  const types = columns.map((column) => sql`toTypeName(any(${identifier(column)})) AS ${identifier(`${column} type`)}`);
  const query = sql`
    ${noteOn(rows.attachment)}
    SELECT ${types} FROM ${nested(rows.query)}`;
  return session.select(
    { title: "Types of the totals", sql: query, attachment: rows.attachment },
    ([row]) => new Map(columns.map((column) => [column, row?.text(`${column} type`) ?? ""])),
  );
}

const heldIn = (row: Row): Omit<Expected, "record"> => ({
  row: row.text("row hash"),
  key: row.text("key hash"),
  count: row.number("row count"),
});

const hashesOf = (hashes: Iterable<string>): Attachment => ({
  name: "_hashes",
  columns: "hash UInt64",
  format: "TabSeparated",
  bytes: Buffer.from([...hashes].map((hash) => `${hash}\n`).join("")),
});

/** The table's rows under these keys. */
export function readHeld(
  session: Session,
  { table, holders, keys, bounds }: { table: RouteTable; holders: Holders; keys: Keys; bounds: Bounds },
  wanted: Set<string>,
): Promise<Observed<Omit<Expected, "record">[]>> {
  const each = sql`
    SELECT ${hashOf(keys.row)} AS \`row hash\`, ${hashOf(keys.key)} AS \`key hash\`, count() AS \`row count\`
    FROM ${tableIdentifier(table.readAs)}
    WHERE ${within(keys.bounded, bounds)} AND ${holders.isChosen} AND \`key hash\` IN (SELECT hash FROM _hashes)
    GROUP BY \`row hash\`, \`key hash\``;
  const attachment = hashesOf(wanted);
  const query = sql`
    ${noteOn(attachment)}
    SELECT * FROM ${holders.across(each)} ORDER BY 1, 2, 3`;
  return session.selectEach({ title: `Rows in ${table.readAs.table}`, sql: query, attachment, cells }, heldIn);
}

export interface Measure {
  column: string;
  /** The function that merges its values. */
  merge: string;
}

export interface GroupTotals {
  side: "expected" | "held";
  key: string;
  shown: string;
  totals: string[];
}

/** One side of a rollup's comparison: rows in the rollup's columns, on the nodes that have them or sent with the query. */
export interface Side {
  name: GroupTotals["side"];
  rows: Sql;
  holders: Holders | null;
}

/** Both sides are read in one query, so that little can be inserted between them. */
export function readTotals(
  session: Session,
  title: string,
  sides: Side[],
  { keys, measures, bounds, showsGroups }: { keys: Keys; measures: Measure[]; bounds: Bounds; showsGroups: boolean },
  groups: Set<string> | Attachment,
): Promise<Observed<GroupTotals[]>> {
  const attachment = groups instanceof Set ? hashesOf(groups) : groups;
  const totals = measures.map(
    ({ column, merge }) =>
      sql`toString(${asDefined(merge)}(${identifier(column)})) AS ${identifier(`${column} as text`)}`,
  );
  const totalsOf = ({ name, rows, holders }: Side): Sql => {
    const wanted = groups instanceof Set ? sql`AND \`key hash\` IN (SELECT hash FROM _hashes)` : NOTHING;
    const each = sql`
      SELECT ${[sql`${hashOf(keys.key)} AS \`key hash\``, sql`toString(tuple(${showsGroups && keys.row.length > 0 ? keys.row : ""})) AS \`key text\``, ...measures.map(({ column }) => identifier(column))]}
      FROM ${rows}
      WHERE ${within(keys.bounded, bounds)} AND ${holders?.isChosen ?? 1} ${wanted}`;
    return sql`
      SELECT ${name} AS side, \`key hash\`, any(\`key text\`) AS \`group as text\`, ${totals}
      FROM ${holders ? holders.across(each) : nested(each)} GROUP BY \`key hash\``;
  };
  const query = sql`
    ${noteOn(attachment)}
    SELECT * FROM ${nested(unionOf(sides.map(totalsOf)))} ORDER BY \`key hash\`, side`;
  return session.selectEach({ title, sql: query, attachment, cells, live: true }, (row): GroupTotals => ({
    side: row.text("side") === "held" ? "held" : "expected",
    key: row.text("key hash"),
    shown: row.text("group as text"),
    totals: measures.map(({ column }) => row.text(`${column} as text`)),
  }));
}
