import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import { dotted, type TableName } from "@/lib/model/facts/table";
import { distinct, groupBy } from "@/lib/model/grouping";
import { mapObserved, type Observed } from "@/lib/model/observed";
import type { Definition, TableColumn } from "./definitions";
import { withLogs } from "./logs";
import { NODE_NAME, utc, type Row, type Session } from "./session";
import { sql, type Sql } from "./sql";
import { loggedSince, namesInLog, partsOf, TOKEN } from "./system-logs";

const NAME = String.raw`(\x60(?:[^\x60\\]|\\.)+\x60|\w+)`;
const VIEW_TARGET = new RegExp(String.raw` TO ${NAME}\.${NAME}`);
const QUOTED = String.raw`'((?:[^'\\]|\\.)*)'`;
const PASSES_ON = new RegExp(String.raw`^(?:Distributed\(${QUOTED}, |Buffer\()${QUOTED}, ${QUOTED}`);
const NO_UUID = "00000000-0000-0000-0000-000000000000";

const unescaped = (text = ""): string => text.replace(/^`(.*)`$/s, "$1").replace(/\\(.)/g, "$1");

/**
 * These tables, and each view, Distributed or Buffer table whose definition mentions one of them. With null, all that
 * users have made. Definitions can hold credentials, so the evidence shows only what is known to hold none.
 */
export function readDefinitions(session: Session, names: TableName[] | null): Promise<Observed<Definition[]>> {
  const isWanted = names
    ? sql`
      (database, name) IN (${names.map(({ database, table }) => sql`(${database}, ${table})`)})
        OR engine IN ('MaterializedView', 'Distributed', 'Buffer') AND multiSearchAny(create_table_query, [${distinct(names.map(({ table }) => table))}])`
    : sql`database NOT IN ('system', 'information_schema', 'INFORMATION_SCHEMA')`;
  const query = sql`
    SELECT database, name, engine, partition_key, sorting_key, ${utc(sql`metadata_modification_time`)} AS changed,
      if(engine LIKE '%MergeTree' OR engine IN ('Distributed', 'Buffer'), engine_full, '') AS definition,
      toJSONString(arrayZip(dependencies_database, dependencies_table)) AS read_by, uuid,
      extract(create_table_query, '^CREATE MATERIALIZED VIEW [^(]+') AS view_head
    FROM system.tables
    WHERE ${isWanted}
    ORDER BY database, name`;
  return session.once(query.text, () =>
    session.selectEach({ title: "Table definition", sql: query, cells: HOLDS_NO_CONTENT }, definitionIn),
  );
}

function definitionIn(row: Row): Definition {
  const [database, table, head] = [row.text("database"), row.text("name"), row.text("view_head")];
  const [to, onward] = [VIEW_TARGET.exec(head), PASSES_ON.exec(row.text("definition"))];
  const inner = { database, table: row.text("uuid") === NO_UUID ? `.inner.${table}` : `.inner_id.${row.text("uuid")}` };
  const ofView = to ? { database: unescaped(to[1]), table: unescaped(to[2]) } : inner;
  return {
    database,
    table,
    engine: row.text("engine"),
    engineFull: row.text("definition"),
    partitionKey: row.text("partition_key"),
    sortingKey: row.text("sorting_key"),
    changedMs: row.ms("changed"),
    rows: 0,
    readers: (JSON.parse(row.text("read_by")) as [string, string][]).map(([own, name]) => ({
      database: own,
      table: name,
    })),
    target: head ? ofView : onward && { database: unescaped(onward[2]) || database, table: unescaped(onward[3]) },
    cluster: onward?.[1] === undefined ? null : unescaped(onward[1]),
    select: "",
  };
}

const among = (names: TableName[], table: Sql): Sql =>
  sql`(database, ${table}) IN (${names.map((name) => sql`(${name.database}, ${name.table})`)})`;

/** Adds what `readDefinitions` leaves out of the evidence: views' queries, and Kafka tables' settings. */
export async function withQueries(session: Session, definitions: Definition[]): Promise<Observed<Definition[]>> {
  const query = sql`
    SELECT database, name, as_select, if(engine = 'Kafka', engine_full, '') AS settings, total_rows
    FROM system.tables WHERE ${among(definitions, sql`name`)}`;
  const read = await session.select({ title: "Views", sql: query }, (rows) => {
    const byName = new Map(rows.map((row) => [`${row.text("database")}.${row.text("name")}`, row]));
    return definitions.map((definition) => {
      const row = byName.get(dotted(definition));
      const engineFull = definition.engineFull || (row?.text("settings") ?? "");
      return { ...definition, engineFull, select: row?.text("as_select") ?? "", rows: row?.number("total_rows") ?? 0 };
    });
  });
  return session.recorder.unkept(read);
}

export async function readAllColumns(
  session: Session,
  names: TableName[],
): Promise<Observed<Map<string, TableColumn[]>>> {
  const query = sql`
    SELECT database, table, name, type, default_kind, default_expression, is_in_partition_key OR is_in_sorting_key AS in_key
    FROM system.columns WHERE ${among(names, sql`table`)} ORDER BY database, table, position`;
  const read = await session.select({ title: "Columns on the route", sql: query }, (rows) => {
    const columns = rows.map((row) => ({
      table: `${row.text("database")}.${row.text("table")}`,
      name: row.text("name"),
      type: row.text("type"),
      kind: row.text("default_kind"),
      expression: row.text("default_expression"),
      isInKey: row.flag("in_key"),
    }));
    return groupBy(columns, ({ table }) => table);
  });
  return session.recorder.unkept(read);
}

/** Those of the tables that a statement has inserted into since then, each with whether a token named the topic. */
export function readInsertTargets(
  session: Session,
  names: TableName[],
  topic: string,
  sinceMs: number,
): Promise<Observed<Map<string, boolean>>> {
  return withLogs(session, ["query"], (logs) => {
    const isInsert = sql`${loggedSince(sinceMs)} AND query_kind = 'Insert' AND hasAny(tables, [${namesInLog(names)}])`;
    const each = sql`
      SELECT replaceRegexpAll(extract(query, '(?i)INTO\\\\s+(?:TABLE\\\\s+)?([^\\\\s(]+)'), '[\\x60"]', '') AS written,
        if(position(written, '.') > 0, written, concat(current_database, '.', written)) AS target,
        startsWith(${TOKEN}, ${`${topic}-`}) AS of_topic
      FROM ${logs.rows("query", isInsert)}`;
    const query = sql`SELECT target, max(of_topic) AS names_topic FROM ${logs.across(each)} GROUP BY target ORDER BY target`;
    return session.select(
      { title: "Tables that are inserted into", sql: query },
      (rows) => new Map(rows.map((row) => [row.text("target"), row.flag("names_topic")])),
    );
  });
}

/** Those of the names that are ClickHouse's own functions. One that a user defined may run a program. */
export async function readBuiltIns(session: Session, names: string[]): Promise<Observed<Set<string>>> {
  const query = sql`
    SELECT DISTINCT lower(name) AS built_in FROM system.functions
    WHERE built_in IN (${["", ...names.map((name) => name.toLowerCase())]}) AND toString(origin) = 'System' ORDER BY built_in`;
  const read = await session.selectEach({ title: "Functions of the views", sql: query }, (row) => row.text("built_in"));
  return mapObserved(read, (known) => new Set(known));
}

/** Whether anything has changed a table's rows in place since then. */
export function readIsMutated(session: Session, name: TableName, sinceMs: number): Promise<Observed<boolean>> {
  const each = sql`
    SELECT ${NODE_NAME} AS node, count() AS mutations FROM system.mutations
    WHERE ${partsOf(name)} AND create_time >= toDateTime(${Math.floor(sinceMs / 1000)})`;
  return session.select({ title: `Mutations of ${name.table}`, sql: session.byNode(each), live: true }, (rows) =>
    rows.some((row) => row.number("mutations") > 0),
  );
}
