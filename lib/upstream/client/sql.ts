import { untilAborted, type Recorder } from "@/lib/core/evidence/recorder";
import { messageOf, PlainError, SourceError } from "@/lib/core/evidence/source-error";
import { networkError } from "@/lib/core/net/tls";
import { MAX_ID_BYTES, MAX_IDS } from "@/lib/input/ids/limits";
import type { Observed } from "@/lib/model/observed";
import type { FieldMapping, SqlConnection, SqlUpstream } from "@/lib/model/pipeline";
import type { UpstreamClaim } from "@/lib/model/request";
import type { Window } from "@/lib/model/time";
import { formatCount } from "@/lib/wording/count";
import { shellCommand } from "@/lib/wording/shell";
import { fillWindow, splitStatement } from "./placeholders";
import { claimCells, countFromRows, idsFromRows } from "./sql-claim";
import type { Refusal, SqlDriver, SqlResult, SqlRow } from "./sql-driver";

const DRIVERS: Record<SqlUpstream["kind"], () => Promise<SqlDriver>> = {
  postgres: async () => (await import("./postgres")).postgres,
  mysql: async () => (await import("./mysql")).mysql,
};

/** The server's own limit is for when Rowtrace dies or is cut off, so it comes a little after the recorder's. */
const SERVER_LIMIT_MARGIN_MS = 1000;
const STOP_TIMEOUT_MS = 2000;

const remediesFor = ({ gives, connection }: SqlUpstream): Record<Refusal, string> => ({
  "sign-in":
    "Check the upstream connection's `username` and `password`, that the user may connect from this host, and whether the server requires `tls: true`.",
  database: "Check the upstream connection's `database`, and that the user has access to it.",
  privilege: `Grant ${connection.username} SELECT on what \`upstream.${gives}\` reads.`,
  write: `Rowtrace only reads. Take whatever writes or locks rows out of \`upstream.${gives}\`.`,
  stopped: "Index the column that the window is compared with, or investigate a shorter window.",
  zone: "The server needs its time zone tables for this window: load them with `mysql_tzinfo_to_sql`, or investigate each side of the clock change apart. For a TIMESTAMP column, remove `upstream.timezone`.",
  query: `Mend \`upstream.${gives}\`. It must be a single SELECT, and runs as a subquery.`,
  other: "Paste the command in the evidence to try the query by hand, and look at the server's log.",
});

function explainSqlError(error: unknown, driver: SqlDriver, source: SqlUpstream, address: string): SourceError {
  if (error instanceof SourceError) return error;
  // A driver that reads past the end of an answer says so in words that mean nothing to an operator.
  const message = error instanceof RangeError ? "the answer is not its protocol" : messageOf(error).replace(/\.$/, "");
  const refusal = driver.refusalOf(error);
  if (refusal) return new SourceError(`${driver.name} answered: ${message}.`, remediesFor(source)[refusal]);
  const { tls } = source.connection;
  const name = `${driver.name} at ${address}`;
  const known = networkError(error, { name, addressKey: "host", encrypted: Boolean(tls), tls });
  // These servers speak first, in plain text, so a closed connection says nothing of TLS.
  if (known.fault !== "other" && known.fault !== "closed") return known;
  return new PlainError(
    `The connection to ${driver.name} at ${address} failed: ${message}.`,
    "Check that the server is up, and the upstream connection's `kind`, `host` and `port`.",
  );
}

interface Script {
  begin: string[];
  select: string;
}

export async function readSql(
  source: SqlUpstream,
  identity: FieldMapping[],
  window: Window,
  recorder: Recorder,
): Promise<Observed<UpstreamClaim>> {
  const { connection, gives } = source;
  const driver = await DRIVERS[source.kind]();
  recorder.redactor.learn(connection.password);
  const script = scriptFor(driver, source, window);
  const address = `${connection.host.includes(":") ? `[${connection.host}]` : connection.host}:${connection.port}`;
  const text = commandFor(driver, connection, script);
  let ended: Promise<unknown> = Promise.resolve();
  try {
    return await recorder.record({ source: "upstream", title: `Upstream ${gives}`, text, address }, async (signal) => {
      const running = execute(driver, connection, script, signal);
      ended = running.catch(() => undefined);
      const result = await running.catch((error: unknown) => {
        throw explainSqlError(error, driver, source, address);
      });
      const value = gives === "count" ? countFromRows(result) : idsFromRows(result, identity);
      return {
        value,
        columns: result.columns.map(({ name }) => name),
        rows: result.rows,
        cells: claimCells(result, value, identity),
      };
    });
  } finally {
    // The recorder does not wait for a cancelled call, and the command line would exit before the query was stopped.
    await ended;
  }
}

/**
 * A read-only transaction still allows COPY TO, SELECT INTO OUTFILE, SET GLOBAL and procedures that commit. None of
 * them parses as a subquery, so the server refuses them there.
 */
function scriptFor(driver: SqlDriver, source: SqlUpstream, window: Window): Script {
  const filled = fillWindow(source.query, source.kind, window, (instant) => driver.literal(instant, source.timezone));
  const { statement, rest } = splitStatement(filled, source.kind);
  // A closing semicolon is dropped. A second statement is not: running only the first would hide the mistake.
  const query = rest === "" ? statement : filled;
  const limitMs = Math.ceil(source.timeoutMs) + SERVER_LIMIT_MARGIN_MS;
  // One row more than is wanted shows that there are too many.
  const mostRows = (source.gives === "count" ? 1 : MAX_IDS) + 1;
  return {
    begin: driver.begin(source, window, limitMs),
    select: `${driver.select(limitMs)} * FROM (\n${query}\n) AS upstream LIMIT ${mostRows}`,
  };
}

function commandFor(driver: SqlDriver, connection: SqlConnection, { begin, select }: Script): string {
  const sql = [...begin, select, "ROLLBACK"].map((statement) => `${statement};`).join("\n");
  let end = "SQL";
  while (sql.split("\n").includes(end)) end += "_";
  return `${shellCommand(...driver.client(connection))} <<'${end}'\n${sql}\n${end}`;
}

async function execute(
  driver: SqlDriver,
  connection: SqlConnection,
  script: Script,
  callSignal: AbortSignal,
): Promise<SqlResult> {
  const overflow = new AbortController();
  const signal = AbortSignal.any([callSignal, overflow.signal]);
  const rows: SqlRow[] = [];
  let size = 0;
  const keep = (row: SqlRow): void => {
    if (signal.aborted) return;
    rows.push(row);
    size += row.reduce((sum, cell) => sum + (cell?.length ?? 0), 0);
    if (rows.length > MAX_IDS) {
      const remedy = "Investigate a shorter window, or give a count. If ids repeat, add DISTINCT.";
      overflow.abort(
        new SourceError(`The query gives more than ${formatCount(MAX_IDS)} rows for this window.`, remedy),
      );
    } else if (size > MAX_ID_BYTES) {
      const remedy = "Select only the columns of the identity.";
      overflow.abort(new SourceError(`The query's rows take more than ${MAX_ID_BYTES / 2 ** 20} MiB.`, remedy));
    }
  };

  const session = driver.connect(connection);
  let sessionId: number | undefined;
  try {
    await untilAborted(session.opened, signal);
    for (const statement of script.begin) await untilAborted(session.run(statement), signal);
    const identified = session.run(driver.sessionId, ([id]) => (sessionId = Number(id)));
    await untilAborted(identified, signal);
    const columns = await untilAborted(session.run(script.select, keep), signal);
    signal.throwIfAborted();
    await untilAborted(session.run("ROLLBACK"), signal);
    return { columns, rows };
  } finally {
    // Before closing: while the transaction is open, no pooler can have given the session to someone else.
    if (callSignal.aborted && sessionId !== undefined) await stopQuery(driver, connection, sessionId);
    session.close();
  }
}

/** A server notices a closed connection only when it has a row to send, so it is told over a second one. */
async function stopQuery(driver: SqlDriver, connection: SqlConnection, sessionId: number): Promise<void> {
  const session = driver.connect(connection);
  const stopped = session.opened.then(() => session.run(driver.stop(sessionId)));
  // If this fails, the server's own limit ends the query.
  await untilAborted(stopped, AbortSignal.timeout(STOP_TIMEOUT_MS)).catch(() => undefined);
  session.close();
}
