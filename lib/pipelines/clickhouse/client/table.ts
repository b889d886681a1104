import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import { dotted, type TableName, type TablePartition, type TableShape } from "@/lib/model/facts/table";
import { sumOf } from "@/lib/model/grouping";
import { evidenceOf, gap, observed, type Observed } from "@/lib/model/observed";
import { deletingRules } from "@/lib/model/ttl";
import { ANY_TIME, ofTable, type AskedTables } from "./asked-tables";
import type { Definition } from "./definitions";
import type { Server } from "./nodes";
import { shardOf, type ReplicaPaths } from "./replicas";
import { readDefinitions } from "./route";
import { NODE_NAME, utc, type Row, type Session } from "./session";
import { identifier, instant, sql, tableIdentifier, type Sql } from "./sql";

const COLLAPSING_ENGINE = /Replacing|Collapsing|Summing|Aggregating|Coalescing|Graphite/;
const NAME = String.raw`(?:\x60((?:[^\x60\\]|\\.)+)\x60|(\w+))`;
const VERSION_COLUMN = new RegExp(String.raw`^\w*ReplacingMergeTree\((?:'(?:[^'\\]|\\.)*', )*${NAME}`);
const MOST_FRONTS = 4;
const DAY_MS = 86_400_000;

interface ResolvedTable {
  shape: TableShape;
  /** The cluster that a Distributed table spreads over. */
  cluster: string | null;
}

const unescape = (text = ""): string => text.replace(/\\(.)/g, "$1");

/** A view may write to a Distributed or a Buffer table in front of the one that holds the rows. */
async function readIsFedByView(session: Session, feeders: Definition[], depth = 0): Promise<Observed<boolean>> {
  const isFed = feeders.some(({ engine }) => engine === "MaterializedView");
  if (isFed || feeders.length === 0 || depth === MOST_FRONTS) return observed(isFed, []);
  const read = await readDefinitions(session, feeders);
  if (!read.ok) return read;
  const before = read.value.filter(({ target }) => target && feeders.map(dotted).includes(dotted(target)));
  const found = await readIsFedByView(session, before, depth + 1);
  return { ...found, evidence: evidenceOf(read, found) };
}

/**
 * Follows a Distributed table, a view or a Null table with one view to the MergeTree table that holds the rows, and
 * finds what feeds that one. `landing` is the table that the consumer inserts into, if that is known.
 */
export async function resolveTable(
  session: Session,
  server: Server,
  named: TableName,
  landing: TableName | null,
): Promise<Observed<ResolvedTable>> {
  const evidence: string[] = [];
  const passed: Definition[] = [];
  let name = named;
  for (let hops = 0; hops < MOST_FRONTS; hops++) {
    const definitions = await readDefinitions(session, [name]);
    if (!definitions.ok) return definitions;
    evidence.push(...definitions.evidence);
    const wanted = dotted(name);
    const found = definitions.value.find((definition) => dotted(definition) === wanted);
    if (!found || found.engine.endsWith("MergeTree")) {
      const columns = found ? await readColumns(session, name) : observed({ columns: {} }, []);
      if (!columns.ok) return columns;
      const feeders = definitions.value.filter(({ target }) => target !== null && dotted(target) === wanted);
      const isFed = await readIsFedByView(session, feeders);
      if (!isFed.ok) return isFed;
      const fedByView = isFed.value;
      const inUse = feeders.filter((feeder) => landing === null || fedByView || dotted(feeder) === dotted(landing));
      const front = [...passed, ...inUse].find(({ cluster }) => cluster !== null);
      const distributed = front ? { database: front.database, table: front.table } : null;
      const shape = shapeOf(name, found, { distributed, fedByView, ...columns.value, server });
      return observed({ shape, cluster: front?.cluster ?? null }, [...evidence, ...evidenceOf(columns, isFed)]);
    }
    const views = definitions.value.filter(
      (view) => /^(Null|Kafka)$/.test(found.engine) && found.readers.map(dotted).includes(dotted(view)),
    );
    const next = found.target ?? (views.length === 1 ? views[0]?.target : null);
    if (!next) {
      const reason = `${wanted} is a ${found.engine} table, and no single MergeTree table behind it holds its rows.`;
      return gap(reason, "Set `sink.table` to the MergeTree table that people query.", evidence);
    }
    passed.push(found);
    name = next;
  }
  return gap(`${dotted(named)} leads through too many tables.`, "Set `sink.table` to the last of them.", evidence);
}

export function versionColumnIn(engineFull: string): string | null {
  const version = VERSION_COLUMN.exec(engineFull);
  return version && unescape(version[1] ?? version[2]);
}

export function shapeOf(
  storage: TableName,
  definition: Definition | undefined,
  {
    server,
    ...rest
  }: Pick<TableShape, "distributed" | "fedByView"> & Columns & { server: Pick<Server, "name" | "zone"> },
): TableShape {
  const { engine = "", engineFull = "", partitionKey = "", changedMs = 0 } = definition ?? {};
  const sortingKey = (definition?.sortingKey.split(", ") ?? []).map((term) => unescape(term.replace(/^`(.*)`$/, "$1")));
  const ttl = /\sTTL (.+?)(?: SETTINGS |$)/.exec(engineFull)?.[1] ?? null;
  const replicated = /^(Replicated|Shared)/.test(engine);
  const window = new RegExp(String.raw`\b${replicated ? "" : "non_"}replicated_deduplication_window = '?(\d+)`);
  const versionColumn = versionColumnIn(engineFull);
  const declaredWindow = window.exec(engineFull)?.[1];
  return {
    ...rest,
    storage,
    exists: definition !== undefined,
    engine,
    replicated,
    collapses: COLLAPSING_ENGINE.test(engine),
    partitionKey,
    sortingKey,
    ...(versionColumn && { versionColumn }),
    ttl: deletingRules(ttl ?? "").length > 0 ? ttl : null,
    deduplicationWindow: declaredWindow === undefined ? null : Number(declaredWindow),
    serverZone: server.zone,
    changedMs,
    holders: definition ? [server.name] : [],
    onlyHere: true,
  };
}

type Columns = Pick<TableShape, "columns" | "defaults">;

export function readColumns(session: Session, { database, table }: TableName): Promise<Observed<Columns>> {
  const query = sql`
    SELECT name, type, default_kind FROM system.columns WHERE database = ${database} AND table = ${table} ORDER BY position`;
  const byName = (rows: Row[], column: string): Record<string, string> =>
    Object.fromEntries(rows.filter((row) => row.text(column)).map((row) => [row.text("name"), row.text(column)]));
  return session.select({ title: "Columns", sql: query, cells: HOLDS_NO_CONTENT }, (rows) => ({
    columns: byName(rows, "type"),
    defaults: byName(rows, "default_kind"),
  }));
}

export function readHolders(session: Session, storage: TableName): Promise<Observed<string[]>> {
  const query = ofTable({ storage, period: ANY_TIME }, "node", (tables) =>
    session.byNode(sql`
      WITH name AS table
      SELECT ${tables.marked(NODE_NAME)} AS node, engine FROM system.tables WHERE ${tables.have}`),
  );
  return session.selectEach({ title: "Table by node", ...query }, (row) => row.text("node"));
}

/** Whether a view on any node writes to the table. Kafka tables and their views are often on some nodes only. */
export function readIsFedOnAnyNode(session: Session, { storage, distributed }: TableShape): Promise<Observed<boolean>> {
  const each = (names: TableName[]): Sql => sql`
    SELECT ${NODE_NAME} AS node, database, name FROM system.tables WHERE engine = 'MaterializedView'
      AND multiSearchAny(replaceAll(create_table_query, char(96), ''), [${names.map((name) => ` TO ${dotted(name)} `)}])`;
  const sqlOf = ({ names }: AskedTables): Sql => session.byNode(each(distributed ? [...names, distributed] : names));
  const query = ofTable({ storage, period: ANY_TIME }, null, sqlOf, 0);
  return session.select({ title: "Views by node", ...query }, (rows) => rows.length > 0);
}

/** A shard has the rows of its fullest replica. */
export function readPartitions(
  session: Session,
  storage: TableName,
  paths: ReplicaPaths,
): Promise<Observed<TablePartition[]>> {
  const each = (tables: AskedTables): Sql => sql`
    SELECT ${shardOf(paths, NODE_NAME)} AS shard, ${tables.column("partition_id")}, sum(rows) AS held, max(modification_time) AS changed,
      min(min_time) AS from_time, max(max_time) AS to_time, min(min_date) AS from_date, max(max_date) AS to_date
    FROM system.parts WHERE ${tables.have} AND active GROUP BY partition_id`;
  const sqlOf = (tables: AskedTables): Sql => sql`
    SELECT partition_id, arraySum(maxMap([shard], [held]).2) AS total_rows, ${utc(sql`max(changed)`)} AS modified,
      ${utc(sql`min(from_time)`)} AS first_time, ${utc(sql`max(to_time)`)} AS last_time,
      min(from_date) AS first_date, max(to_date) AS last_date
    FROM ${session.onEveryNode(each(tables))}
    GROUP BY partition_id ORDER BY partition_id`;
  const query = ofTable({ storage, period: ANY_TIME }, "partition_id", sqlOf);
  return session.selectEach({ title: "Table partitions", ...query, live: true }, (row) => {
    // ClickHouse fills in the times or the dates, whichever the partition key is made of, and leaves the rest 0.
    const byTime = { fromMs: row.ms("first_time"), toMs: row.ms("last_time") };
    const byDate = { fromMs: Date.parse(row.text("first_date")), toMs: Date.parse(row.text("last_date")) + DAY_MS };
    return {
      id: row.text("partition_id"),
      rows: row.number("total_rows"),
      times: byTime.toMs > 0 ? byTime : byDate.toMs > DAY_MS ? byDate : null,
      modifiedMs: row.ms("modified"),
    };
  });
}

const MOST_ROWS_COMPARED = 2_000_000;

/**
 * Whether no two rows of the parts that changed since then have one sorting key. A copy may differ in its other columns,
 * and in any that the table fills. Older parts are left out by name, so that a merge meanwhile hides no row.
 */
export function readAreRowsDistinct(
  session: Session,
  { storage, columns, sortingKey = [], defaults = {} }: TableShape,
  paths: ReplicaPaths,
  sinceMs: number,
): Promise<Observed<boolean>> {
  const written = sortingKey.filter((term) => Object.hasOwn(columns, term) && !Object.hasOwn(defaults, term));
  const each = sql`
    SELECT ${shardOf(paths, NODE_NAME)} AS shard, fingerprint, count() AS on_node FROM (
      SELECT cityHash64(toString(tuple(${[0, ...written.map(identifier)]}))) AS fingerprint FROM ${tableIdentifier(storage)}
      WHERE _part NOT IN (
        SELECT name FROM system.parts
        WHERE database = ${storage.database} AND table = ${storage.table} AND modification_time < ${instant(sinceMs)}
      ) LIMIT ${MOST_ROWS_COMPARED}
    ) GROUP BY fingerprint`;
  const query = sql`
    SELECT sum(on_shard) AS total_rows, uniqExact(fingerprint) AS distinct_rows FROM (
      SELECT fingerprint, max(on_node) AS on_shard FROM ${session.onEveryNode(each)}
      GROUP BY shard, fingerprint
    )`;
  return session.select({ title: "Rows with one sorting key", sql: query, live: true }, ([row]) => {
    const rows = row?.number("total_rows") ?? Infinity;
    return rows < MOST_ROWS_COMPARED && rows === row?.number("distinct_rows");
  });
}

export function readQueuedFiles(session: Session, { database, table }: TableName): Promise<Observed<number>> {
  const each = sql`
    SELECT ${NODE_NAME} AS node, data_files, error_count, is_blocked, substring(last_exception, 1, 400) AS last_error
    FROM system.distribution_queue WHERE database = ${database} AND table = ${table}`;
  const query = sql`
    SELECT * FROM ${session.onEveryNode(each)}
    ORDER BY node, data_files`;
  return session.select({ title: "Distribution queue", sql: query, live: true }, (rows) =>
    sumOf(rows, (row) => row.number("data_files")),
  );
}

export function readKeyColumns(session: Session, { database, table }: TableName): Promise<Observed<string[]>> {
  const query = sql`
    SELECT name FROM system.columns WHERE database = ${database} AND table = ${table} AND is_in_sorting_key
    ORDER BY position`;
  return session.selectEach({ title: "Sorting key", sql: query, cells: HOLDS_NO_CONTENT }, (row) => row.text("name"));
}

/** Reads no row. A refused query names only the first grant that it lacks, so each table is tried on its own. */
export function tryTable(session: Session, name: TableName, everyNode: boolean): Promise<Observed<null>> {
  const each = sql`SELECT 1 AS one FROM ${tableIdentifier(name)} WHERE 0`;
  const query = everyNode ? sql`SELECT count() AS none FROM ${session.onEveryNode(each)}` : each;
  return session.select({ title: `Access to ${name.database}.${name.table}`, sql: query, live: true }, () => null);
}

/** The server's default, for a table that does not set its own. */
export function readDeduplicationWindow(session: Session, replicated: boolean): Promise<Observed<number>> {
  const name = `${replicated ? "" : "non_"}replicated_deduplication_window`;
  const query = sql`SELECT name, value FROM system.merge_tree_settings WHERE name = ${name}`;
  return session.select({ title: "Default deduplication window", sql: query }, ([row]) => row?.number("value") ?? 0);
}
