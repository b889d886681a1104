import { showing, type CellRules } from "@/lib/core/masking/cells";
import type { Removal, TableName, TableShape } from "@/lib/model/facts/table";
import type { Observed } from "@/lib/model/observed";
import { clip } from "@/lib/wording/count";
import { literally } from "./insert-rows";
import { withLogs } from "./logs";
import { maskStatement } from "./masking";
import { utc, type Session } from "./session";
import { instant, sql, type Sql } from "./sql";
import { loggedIn, namesInLog, partsOf, type Period } from "./system-logs";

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
function takingDatabase({ database }: TableName): string {
  return String.raw`(?i:\b(DROP|RENAME|TRUNCATE)\s+(DATABASE|(ALL\s+)?TABLES\s+FROM)\s+(IF\s+EXISTS\s+)?)[\x60"]?${literally(database)}($|\W)`;
}

const quoted = (name: string): string => String.raw`[\x60"]?${literally(name)}[\x60"]?`;
const naming = ({ database, table }: TableName): string => String.raw`(${quoted(database)}\.)?${quoted(table)}(\s|,|$)`;

/** Whether a statement of query_log takes rows out of the table, and whether it puts whole parts in. */
function effectsOn({ storage, distributed }: TableShape): Record<"removes" | "copies", Sql> {
  const listsIt = sql`hasAny(tables, [${namesInLog(distributed ? [storage, distributed] : [storage])}])`;
  const says = (pattern: string): Sql => sql`match(query, ${pattern})`;
  const altersIt = says(String.raw`(?i:\bALTER\s+TABLE\s+)${naming(storage)}`);
  // query_log lists both tables of these. A backup only reads this one.
  const betweenTables = says(String.raw`(?is)\bALTER\s+TABLE\b.*\bPARTITION\b.*\b(FROM|TO\s+TABLE)\b`);
  const restoring = String.raw`(?i:\b(TABLE|AS)\s+)${naming(storage)}|(?i:\b(DATABASE|AS)\s+)${quoted(storage.database)}(\s|,|$)|(?i:\bRESTORE\s+ALL\b)`;
  return {
    removes: sql`(${listsIt} AND ${says(REMOVING_STATEMENT)} AND (${altersIt} OR NOT ${betweenTables})
      OR ${says(takingDatabase(storage))})`,
    copies: sql`(${listsIt} AND ${says(String.raw`(?i)\bATTACH\s+PART`)} AND ${altersIt}
      OR ${listsIt} AND ${says(String.raw`(?i)\bTO\s+TABLE\b`)}
      OR query_kind = 'Restore' AND ${says(restoring)})`,
  };
}

export function readStatements(session: Session, table: TableShape, period: Period): Promise<Observed<Removal[]>> {
  const { removes, copies } = effectsOn(table);
  return withLogs(session, ["query"], (logs) => {
    const changes = sql`
      ${loggedIn(period)}
      AND type = 'QueryFinish' AND query_kind IN ('Alter', 'Delete', 'Drop', 'Create', 'Rename', 'Optimize', 'Restore')
      AND (${removes} OR ${copies})`;
    const each = sql`
      SELECT ${utc(sql`event_time_microseconds`)} AS time_utc, user, substring(query, 1, ${LONGEST_STATEMENT}) AS statement,
        NOT ${removes} AS copies, ${utc(sql`query_start_time_microseconds`)} AS started_utc
      FROM ${logs.rows("query", changes)}`;
    const query = sql`
      SELECT DISTINCT * FROM ${logs.across(each)}
      ORDER BY time_utc DESC, statement
      LIMIT ${MOST_REMOVALS}`;
    return session.select(
      { title: "Deletes and drops", sql: query, cells: statementsIn(session, "statement") },
      (rows) =>
        rows.map((row) => {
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
            ...(whole && partitionId === null && dropsOnlyPartitions(row.text("statement")) && { unplaced: "any" }),
            what: `\`${clip(shown.replaceAll("`", ""), 160)}\` by user ${row.text("user")}`,
          };
        }),
    );
  });
}

// system.mutations outlives the logs, and does not wait for a flush.
export function readMutations(session: Session, storage: TableName, period: Period): Promise<Observed<Removal[]>> {
  const each = sql`
    SELECT ${utc(sql`create_time`)} AS time_utc, substring(command, 1, 500) AS mutation
    FROM system.mutations
    WHERE ${partsOf(storage)} AND create_time BETWEEN ${instant(period.sinceMs)} AND ${instant(period.untilMs)}
      AND match(command, ${REMOVING_MUTATION})`;
  const query = sql`
    SELECT DISTINCT * FROM ${session.onEveryNode(each)}
    ORDER BY time_utc DESC, mutation`;
  return session.selectEach({ title: "Mutations", sql: query, cells: statementsIn(session, "mutation") }, (row) => {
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
