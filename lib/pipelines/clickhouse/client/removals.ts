import { showing, type CellRules } from "@/lib/core/masking/cells";
import { isReplacing, type Removal, type TableName, type TableShape } from "@/lib/model/facts/table";
import { distinct } from "@/lib/model/grouping";
import { evidenceOf, gap, mapObserved, observed, type Observed } from "@/lib/model/observed";
import { clip } from "@/lib/wording/count";
import { ofTable, type AskedTables } from "./asked-tables";
import { literally } from "./insert-rows";
import { readPartsNotArchived } from "./log-coverage";
import { withLogs, type Logs, type PartSearch } from "./logs";
import { readDroppedBlocks, readSkippedBlocks, readVanishedParts, type Vanished } from "./lost-parts";
import { maskStatement } from "./masking";
import { utc, type Row, type Session } from "./session";
import { NOTHING, sql, type Sql } from "./sql";
import { loggedIn, namesInLog, type Period } from "./system-logs";

const REMOVING_STATEMENT = String.raw`(?i)\b(DELETE\s+(FROM|WHERE|IN)|DEDUPLICATE|TRUNCATE|(DROP|DETACH|REPLACE)\s+(PARTITION|PART|TABLE)|(TO|RENAME)\s+TABLE|EXCHANGE)\b`;
// A change of the TTL applies it at once, as a mutation. The TTL may have been taken back since.
const REMOVING_MUTATION = "^[(]?(DELETE |UPDATE _row_exists|MATERIALIZE TTL)";
const LONGEST_STATEMENT = 500;
const MOST_REMOVALS = 1000;

/** The id of the one partition that a statement names, where it is a date or a number. Others' ids are hashes. */
export function partitionNamedIn(statement: string): string | null {
  if (statement.match(/\bPARTITION\b/gi)?.length !== 1) return null;
  const named = /\bPARTITION\s+(?:ID\s+'([\w-]+)'|(\d+)(?![\w.])|'((?:19|20)\d\d-?\d\d(?:-?\d\d)?)')/i.exec(statement);
  return named ? (named[1] ?? named[2] ?? (named[3] ?? "").replaceAll("-", "")) : null;
}

const dropsOnlyPartitions = (statement: string): boolean =>
  Buffer.byteLength(statement) < LONGEST_STATEMENT &&
  /\b(DROP|DETACH)\s+PARTITION\b/i.test(statement) &&
  !/\b(ATTACH|REPLACE|MOVE|DELETE|PART)\b/i.test(statement);

const namesIn = (rename: Row): string[] =>
  /^\s*RENAME\s+TABLE\s+(\S+)\s+TO\s+([^\s,;]+)[\s;]*$/i.exec(rename.text("statement"))?.slice(1) ?? [];

/** A table that was renamed, and then renamed back, is the same table. Only its parts can say that it lost rows meanwhile. */
function isUndone(statement: Row, all: Row[]): boolean {
  const [from, to] = namesIn(statement);
  const renames = all.filter((other) => /RENAME|EXCHANGE/i.test(other.text("statement")));
  return (
    from !== undefined && renames.length === 2 && renames.some((other) => namesIn(other).join() === [to, from].join())
  );
}

/** A statement that deletes rows often names them by a masked value. */
function shownStatement({ recorder, partitionAliases }: Session, statement: string): string {
  if (!recorder.mask) return statement;
  const partition = partitionNamedIn(statement.replace(/\bWHERE\b.*/is, ""));
  const shown = maskStatement(statement);
  if (partition === null) return shown;
  return shown.replace(/(?<=\bPARTITION )\[masked\]/i, partitionAliases?.of(partition) ?? partition);
}

const statementsIn =
  (session: Session, name: string): CellRules =>
  (column) =>
    column === name ? (text) => shownStatement(session, text) : showing("user")(column);

/** Such a statement takes the tables with it, and query_log lists none of them. */
function takingDatabase(tables: TableName[]): string {
  const databases = distinct(tables.map(({ database }) => literally(database))).join("|");
  return String.raw`(?i:\b(DROP|RENAME|TRUNCATE)\s+(DATABASE|(ALL\s+)?TABLES\s+FROM)\s+(IF\s+EXISTS\s+)?)[\x60"]?(${databases})($|\W)`;
}

const quoted = (name: string): string => String.raw`[\x60"]?${literally(name)}[\x60"]?`;
const naming = ({ database, table }: TableName): string => String.raw`(${quoted(database)}\.)?${quoted(table)}(\s|,|$)`;

/** Whether a statement of query_log takes rows out of the table, and whether it puts whole parts in. */
function effectsOn(
  { names, only: storage }: AskedTables,
  distributed: TableName | null,
): Record<"removes" | "copies", Sql> {
  const listsIt = sql`hasAny(tables, [${namesInLog(distributed ? [...names, distributed] : names)}])`;
  const says = (pattern: string): Sql => sql`match(query, ${pattern})`;
  const attaches = says(String.raw`(?i)\bATTACH\s+PART`);
  // Several tables are only asked whether anything may have. If so, each asks for itself.
  if (!storage) {
    return {
      removes: sql`(${listsIt} AND ${says(REMOVING_STATEMENT)} OR ${says(takingDatabase(names))})`,
      copies: sql`(${listsIt} AND ${attaches} OR query_kind = 'Restore')`,
    };
  }
  const altersIt = says(String.raw`(?i:\bALTER\s+TABLE\s+)${naming(storage)}`);
  // query_log lists both tables of these. A backup only reads this one.
  const betweenTables = says(String.raw`(?is)\bALTER\s+TABLE\b.*\bPARTITION\b.*\b(FROM|TO\s+TABLE)\b`);
  const restoring = String.raw`(?i:\b(TABLE|AS)\s+)${naming(storage)}|(?i:\b(DATABASE|AS)\s+)${quoted(storage.database)}(\s|,|$)|(?i:\bRESTORE\s+ALL\b)`;
  return {
    removes: sql`(${listsIt} AND ${says(REMOVING_STATEMENT)} AND (${altersIt} OR NOT ${betweenTables})
      OR ${says(takingDatabase(names))})`,
    copies: sql`(${listsIt} AND ${attaches} AND ${altersIt}
      OR ${listsIt} AND ${says(String.raw`(?i)\bTO\s+TABLE\b`)}
      OR query_kind = 'Restore' AND ${says(restoring)})`,
  };
}

function statementsQuery(logs: Logs, tables: AskedTables, distributed: TableName | null): Sql {
  const { removes, copies } = effectsOn(tables, distributed);
  const changes = sql`
    ${loggedIn(tables.period)}
    AND type = 'QueryFinish' AND query_kind IN ('Alter', 'Delete', 'Drop', 'Create', 'Rename', 'Optimize', 'Restore')
    AND (${removes} OR ${copies})`;
  const each = sql`
    SELECT ${utc(sql`event_time_microseconds`)} AS time_utc, user, substring(query, 1, ${LONGEST_STATEMENT}) AS statement,
      NOT ${removes} AS copies, ${utc(sql`query_start_time_microseconds`)} AS started_utc
    FROM ${logs.rows("query", changes)}`;
  return sql`
    SELECT DISTINCT * FROM ${logs.across(each)}
    ORDER BY time_utc DESC, statement
    LIMIT ${MOST_REMOVALS}`;
}

function readStatements(
  session: Session,
  { storage, distributed }: TableShape,
  period: Period,
): Promise<Observed<Removal[]>> {
  return withLogs(session, ["query"], (logs) => {
    const query = ofTable({ storage, period }, null, (tables) => statementsQuery(logs, tables, distributed), 0);
    const cells = statementsIn(session, "statement");
    return session.selectEach({ title: "Deletes and drops", ...query, cells }, (row, _, rows) => {
      const written = session.recorder.redactor.clean(row.text("statement"));
      const statement = written.replace(/\s+/g, " ");
      const shown = shownStatement(session, written).replace(/\s+/g, " ");
      const kind = /\b(DELETE|DEDUPLICATE)\b/i.test(statement) ? "delete" : "drop";
      // With the list cut short, the statements left out may have done anything to any partition.
      const whole = rows.length < MOST_REMOVALS;
      const partitionId = whole ? partitionNamedIn(statement) : null;
      return {
        kind: row.flag("copies") && whole ? "copy" : kind,
        atMs: row.ms("time_utc"),
        startedMs: row.ms("started_utc"),
        partitionId,
        ...(whole &&
          partitionId === null &&
          (dropsOnlyPartitions(row.text("statement")) || isUndone(row, rows)) && { unplaced: "any" }),
        what: `\`${clip(shown.replaceAll("`", ""), 160)}\` by user ${row.text("user")}`,
      };
    });
  });
}

// system.mutations outlives the logs, and does not wait for a flush.
function readMutations(session: Session, storage: TableName, period: Period): Promise<Observed<Removal[]>> {
  const each = (tables: AskedTables): Sql => sql`
    SELECT ${utc(sql`create_time`)} AS time_utc, ${tables.marked(sql`substring(command, 1, 500)`)} AS mutation
    FROM system.mutations
    WHERE ${tables.have} AND create_time BETWEEN ${tables.since} AND ${tables.until}
      AND match(command, ${REMOVING_MUTATION})`;
  const sqlOf = (tables: AskedTables): Sql => sql`
    SELECT DISTINCT * FROM ${session.onEveryNode(each(tables))}
    ORDER BY time_utc DESC, mutation`;
  const query = ofTable({ storage, period }, "mutation", sqlOf);
  return session.selectEach({ title: "Mutations", ...query, cells: statementsIn(session, "mutation") }, (row) => {
    const mutation = session.recorder.redactor.clean(row.text("mutation"));
    return {
      kind: /^\(?MATERIALIZE TTL/.test(mutation) ? "ttl" : "delete",
      // The time is in whole seconds.
      atMs: row.ms("time_utc") + 999,
      partitionId: partitionNamedIn(mutation),
      what: `the mutation \`${clip(shownStatement(session, mutation).replaceAll("`", ""), 160)}\``,
    };
  });
}

const UNLOGGED_DROP = "a drop or a TRUNCATE that query_log does not show";

/**
 * What part_log shows, whoever's queries are logged. A regular merge applies the TTL too, and then only its row counts
 * show it. A drop, a detach or a TRUNCATE covers what it takes with an empty part, which no insert makes.
 */
function readPartEvents(session: Session, table: TableShape, period: Period): Promise<Observed<Removal[]>> {
  return withLogs(session, ["part"], (logs) => {
    const shrank = table.collapses || table.ttl === null ? NOTHING : sql`OR rows < read_rows`;
    const removes = sql`
      error = 0 AND (event_type = 'NewPart' AND rows = 0
        OR event_type = 'MergeParts' AND (toString(merge_reason) LIKE 'TTLD%' AND (rows < read_rows OR rows = 0) ${shrank}))`;
    const each = (tables: AskedTables): Sql => sql`
      SELECT ${tables.column("partition_id")}, event_type = 'NewPart' AS dropped, event_time_microseconds AS happened, read_rows, rows
      FROM ${logs.rows("part", sql`${tables.logged} AND ${removes}`)}`;
    const sqlOf = (tables: AskedTables): Sql => sql`
      SELECT partition_id, dropped, ${utc(sql`max(happened)`)} AS last_time_utc, count() AS times,
        sum(read_rows) AS rows_before, sum(rows) AS rows_after
      FROM ${logs.across(each(tables))}
      GROUP BY partition_id, dropped ORDER BY partition_id, dropped`;
    const query = ofTable({ storage: table.storage, period }, "partition_id", sqlOf);
    const ttl = table.ttl === null ? "the table's TTL" : `the table's TTL, \`${table.ttl.replaceAll("`", "")}\``;
    return session.selectEach({ title: "TTL merges and dropped parts", ...query }, (row) => ({
      atMs: row.ms("last_time_utc"),
      partitionId: row.text("partition_id"),
      ...(row.flag("dropped") ? { kind: "drop", what: UNLOGGED_DROP } : { kind: "ttl", what: ttl }),
    }));
  });
}

const mayHaveTaken = (removal: Removal, partitionId: string | null, writtenMs: number): boolean =>
  removal.kind !== "copy" && removal.atMs >= writtenMs && (removal.partitionId ?? partitionId) === partitionId;

/** A statement that waits for its mutation can end long after making it. A mutation's time is the end of its second. */
export const isMutationOf = ({ kind, atMs, startedMs = atMs, partitionId }: Removal, mutation: Removal): boolean =>
  kind === "delete" &&
  startedMs <= mutation.atMs &&
  mutation.atMs < atMs + 2000 &&
  (partitionId ?? mutation.partitionId) === mutation.partitionId;

/** Everything that took rows out of the table in the period, or copied some in. `lost` are parts known to be lost. */
export async function readRemovals(
  session: Session,
  table: TableShape,
  period: Period,
  lost: Removal[] = [],
): Promise<Observed<Removal[]>> {
  const [statements, mutations, events] = await Promise.all([
    readStatements(session, table, period),
    readMutations(session, table.storage, period),
    readPartEvents(session, table, period),
  ]);
  const evidence = evidenceOf(statements, mutations, events);
  if (!statements.ok) return { ...statements, evidence };
  if (!mutations.ok) return { ...mutations, evidence };
  // Without part_log, a table that has no TTL still cannot have lost rows to one.
  if (!events.ok && table.ttl !== null) return { ...events, evidence };
  const unlogged = mutations.value.filter((mutation) => !statements.value.some((one) => isMutationOf(one, mutation)));
  // A statement is logged when it ends, which is after its parts are.
  const unstated = (events.ok ? events.value : []).flatMap((event) => {
    const { kind, atMs, partitionId } = event;
    const statement = statements.value.find((one) => kind === "drop" && mayHaveTaken(one, partitionId, atMs - 1000));
    // The empty part says which partition the statement meant.
    return statement?.unplaced ? [{ ...event, what: statement.what }] : statement ? [] : [event];
  });
  const removals = [...statements.value, ...unlogged, ...unstated];
  const { query, part } = session.connection.logs ?? {};
  // Not every drop leaves an empty part. Rows that cancel each other take their blocks with them too.
  const hidesDrops = events.ok && (!table.collapses || isReplacing(table));
  if (!query && !part && !hidesDrops) return observed(removals, evidence);
  const confirmed = await withLogs(session, ["query", "part"], async (logs) => {
    const search = { session, logs, storage: table.storage, period };
    if (logs.gathered) return confirmByParts(search, table, removals);
    return mapObserved(await readGone(search, table), (vanished) =>
      withUnloggedDrops(removals, lost, vanished, period),
    );
  });
  return { ...confirmed, evidence: [...confirmed.evidence, ...evidence] };
}

async function readGone(search: PartSearch, { replicated }: TableShape): Promise<Observed<Vanished[]>> {
  const { gathered } = search.logs;
  // In the system log of a plain table, the drop of one part has left an empty one.
  const [unheld, skipped] = await Promise.all([
    gathered ? readVanishedParts(search) : readDroppedBlocks(search),
    gathered || replicated ? readSkippedBlocks(search) : observed([], []),
  ]);
  if (!unheld.ok || !skipped.ok) return unheld.ok ? skipped : unheld;
  return observed([...unheld.value, ...skipped.value], evidenceOf(unheld, skipped));
}

function withUnloggedDrops(removals: Removal[], lost: Removal[], vanished: Vanished[], period: Period): Removal[] {
  return [
    ...removals.map((one): Removal => (one.unplaced && vanished.length === 0 ? { ...one, unplaced: "older" } : one)),
    ...unexplainedBy([...removals, ...lost], vanished).map(({ partitionId }): Removal => ({
      kind: "drop",
      atMs: period.untilMs,
      partitionId,
      what: `${UNLOGGED_DROP} and this run noticed`,
    })),
  ];
}

const unexplainedBy = (removals: Removal[], vanished: Vanished[]): Vanished[] =>
  vanished.filter(({ partitionId, writtenMs }) => !removals.some((one) => mayHaveTaken(one, partitionId, writtenMs)));

/** A drop or an expiry that an archive lacks would leave its rows counted as present. */
async function confirmByParts(search: PartSearch, table: TableShape, known: Removal[]): Promise<Observed<Removal[]>> {
  const { logs } = search;
  const vanished = await readGone(search, table);
  if (!vanished.ok) return vanished;
  const unexplained = unexplainedBy(known, vanished.value);
  if (unexplained.length > 0 && unexplained.every(({ unattributed }) => unattributed)) {
    const reason = `${logs.nameOf("part")} does not say which node wrote each part, so parts that were dropped on one shard cannot be told from another's.`;
    const remedy = `Copy \`hostname\` and \`path_on_disk\` into ${logs.nameOf("part")} too, or give the pipeline an \`identity\`.`;
    return gap(reason, remedy, vanished.evidence);
  }
  if (unexplained.length > 0) {
    const reason = `Parts that ${logs.nameOf("part")} shows as written are no longer in the table, and ${logs.nameOf("query")} has no statement that removed them.`;
    return gap(reason, logs.remedy, vanished.evidence);
  }
  if (table.ttl === null || !logs.archives.has("part")) return observed(known, vanished.evidence);
  const missing = await readPartsNotArchived(search);
  if (!missing.ok) return missing;
  if (!missing.value.merges) return observed(known, evidenceOf(vanished, missing));
  const reason = `The table has a TTL, and ${logs.nameOf("part")} lacks merges that may have applied it.`;
  return gap(reason, logs.remedy, missing.evidence);
}
