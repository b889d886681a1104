import type { Removal, TableShape } from "@/lib/model/facts/table";
import { evidenceOf, gap, mapObserved, observed, type Observed } from "@/lib/model/observed";
import { isReplacing } from "../table/removal-finder";
import { readPartsNotArchived } from "./log-coverage";
import { withLogs, type Logs } from "./logs";
import { readDroppedBlocks, readSkippedBlocks, readVanishedParts, type Vanished } from "./lost-parts";
import { readMutations, readStatements } from "./removing-statements";
import { utc, type Session } from "./session";
import { NOTHING, sql } from "./sql";
import { loggedIn, partsOf, type Period } from "./system-logs";

const UNLOGGED_DROP = "a drop or a TRUNCATE that query_log does not show";

/**
 * What part_log shows, whoever's queries are logged. A regular merge applies the TTL too, and then only its row counts
 * show it. A drop, a detach or a TRUNCATE covers what it takes with an empty part, which no insert makes.
 */
function readPartEvents(session: Session, table: TableShape, period: Period): Promise<Observed<Removal[]>> {
  return withLogs(session, ["part"], (logs) => {
    const shrank = table.collapses || table.ttl === null ? NOTHING : sql`OR rows < read_rows`;
    const removes = sql`
      ${loggedIn(period)}
      AND error = 0 AND ${partsOf(table.storage)} AND (event_type = 'NewPart' AND rows = 0
        OR event_type = 'MergeParts' AND (toString(merge_reason) LIKE 'TTLD%' AND (rows < read_rows OR rows = 0) ${shrank}))`;
    const each = sql`
      SELECT partition_id, event_type = 'NewPart' AS dropped, event_time_microseconds AS happened, read_rows, rows
      FROM ${logs.rows("part", removes)}`;
    const query = sql`
      SELECT partition_id, dropped, ${utc(sql`max(happened)`)} AS last_time_utc, count() AS times,
        sum(read_rows) AS rows_before, sum(rows) AS rows_after
      FROM ${logs.across(each)}
      GROUP BY partition_id, dropped ORDER BY partition_id, dropped`;
    const ttl = table.ttl === null ? "the table's TTL" : `the table's TTL, \`${table.ttl.replaceAll("`", "")}\``;
    return session.selectEach({ title: "TTL merges and dropped parts", sql: query }, (row) => ({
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
  const confirmed = await (query || part
    ? confirmByParts(session, table, period, removals)
    : withUnloggedDrops(session, table, period, { removals, lost }));
  return { ...confirmed, evidence: [...confirmed.evidence, ...evidence] };
}

async function readGone(
  session: Session,
  logs: Logs,
  table: TableShape,
  period: Period,
): Promise<Observed<Vanished[]>> {
  // In the system log of a plain table, the drop of one part has left an empty one.
  const [unheld, skipped] = await Promise.all([
    (logs.gathered ? readVanishedParts : readDroppedBlocks)(session, logs, table.storage, period),
    logs.gathered || table.replicated ? readSkippedBlocks(session, logs, table.storage, period) : observed([], []),
  ]);
  if (!unheld.ok || !skipped.ok) return unheld.ok ? skipped : unheld;
  return observed([...unheld.value, ...skipped.value], evidenceOf(unheld, skipped));
}

function withUnloggedDrops(
  session: Session,
  table: TableShape,
  period: Period,
  { removals, lost }: Record<"removals" | "lost", Removal[]>,
): Promise<Observed<Removal[]>> {
  return withLogs(session, ["part"], async (logs) =>
    mapObserved(await readGone(session, logs, table, period), (vanished) => [
      ...removals.map((one): Removal => (one.unplaced && vanished.length === 0 ? { ...one, unplaced: "older" } : one)),
      ...unexplainedBy([...removals, ...lost], vanished).map(({ partitionId }): Removal => ({
        kind: "drop",
        atMs: period.untilMs,
        partitionId,
        what: `${UNLOGGED_DROP} and this run noticed`,
      })),
    ]),
  );
}

const unexplainedBy = (removals: Removal[], vanished: Vanished[]): Vanished[] =>
  vanished.filter(({ partitionId, writtenMs }) => !removals.some((one) => mayHaveTaken(one, partitionId, writtenMs)));

/** A drop or an expiry that an archive lacks would leave its rows counted as present. */
function confirmByParts(
  session: Session,
  table: TableShape,
  period: Period,
  removals: Removal[],
): Promise<Observed<Removal[]>> {
  return withLogs(session, ["query", "part"], async (logs) => {
    const vanished = await readGone(session, logs, table, period);
    if (!vanished.ok) return vanished;
    const unexplained = unexplainedBy(removals, vanished.value);
    if (unexplained.length > 0 && unexplained.every(({ unattributed }) => unattributed)) {
      const reason = `${logs.nameOf("part")} does not say which node wrote each part, so parts that were dropped on one shard cannot be told from another's.`;
      const remedy = `Copy \`hostname\` and \`path_on_disk\` into ${logs.nameOf("part")} too, or give the pipeline an \`identity\`.`;
      return gap(reason, remedy, vanished.evidence);
    }
    if (unexplained.length > 0) {
      const reason = `Parts that ${logs.nameOf("part")} shows as written are no longer in the table, and ${logs.nameOf("query")} has no statement that removed them.`;
      return gap(reason, logs.remedy, vanished.evidence);
    }
    if (table.ttl === null || !logs.archives.has("part")) return observed(removals, vanished.evidence);
    const missing = await readPartsNotArchived(session, logs, table.storage, period);
    if (!missing.ok) return missing;
    if (!missing.value.merges) return observed(removals, evidenceOf(vanished, missing));
    const reason = `The table has a TTL, and ${logs.nameOf("part")} lacks merges that may have applied it.`;
    return gap(reason, logs.remedy, missing.evidence);
  });
}
