import { bucketOf, sentenceOf, type Entry } from "@/lib/core/classification";
import { code } from "@/lib/core/phrases";
import { timeType } from "@/lib/kafka/identity/column-type";
import { idColumn } from "@/lib/kafka/identity/id-columns";
import { isInTable, isMissing } from "@/lib/model/accounting";
import type { SinkRows } from "@/lib/model/facts/records";
import { dotted } from "@/lib/model/facts/table";
import { distinct, sumOf } from "@/lib/model/grouping";
import type { Waypoint } from "@/lib/model/id-search";
import { valueOf } from "@/lib/model/observed";
import { plural } from "@/lib/wording/count";
import type { RouteTable, Step } from "../client/definitions";
import { canBound, readTableHolders, within } from "../client/hops";
import { hasIdAmong, inPartitions, UNCACHED } from "../client/lookup";
import type { TableCollection } from "../client/session";
import { identifier, sql, tableIdentifier, type Sql } from "../client/sql";
import { stepsOf } from "./discover";

const MOST_ROWS_SHOWN = 20;

/** Any column can hold a masked value, as one with the whole record does, so then only the id and the time are read. */
async function showRows(collection: TableCollection, table: RouteTable, id: string, narrowed: Sql): Promise<string[]> {
  const { scope, facts, clickhouse, recorder } = collection;
  const named = (name: string) => table.columns.filter((column) => column.name === name);
  const ids = (scope.identity ?? []).flatMap(({ column }) => named(column));
  const idColumns = ids.map(({ name, type }) => idColumn(name, type, valueOf(facts.table)?.serverZone ?? "UTC"));
  const fits = idColumns.length === scope.identity?.length && (idColumns.length > 1 || idColumns[0]?.spell(id) === id);
  const holders = fits ? await readTableHolders(collection, table) : null;
  if (!holders?.ok) return holders?.evidence ?? [];
  const columns = recorder.mask
    ? distinct([...ids, ...named(scope.eventTime?.column ?? "")])
    : table.columns.filter(({ kind, type }) => kind !== "EPHEMERAL" && !type.startsWith("AggregateFunction"));
  const each = sql`
    SELECT ${columns.map(({ name }) => identifier(name))} FROM ${tableIdentifier(table.readAs)}
    WHERE ${hasIdAmong(idColumns, [id])} AND ${narrowed} AND ${holders.value.isChosen} LIMIT ${MOST_ROWS_SHOWN}`;
  const query = { title: `Rows in ${table.readAs.table}`, sql: sql`SELECT * FROM ${holders.value.across(each)}` };
  return (await clickhouse.select(query, () => null)).evidence;
}

const isStorage = ({ facts }: TableCollection, { table }: Step): boolean =>
  !!table && facts.table.ok && dotted(table) === dotted(facts.table.value.storage);

/** The rows that a look-up has found. */
export async function showStoredRows(collection: TableCollection, id: string, rows: SinkRows[]): Promise<string[]> {
  const table = valueOf(await stepsOf(collection))?.find((step) => isStorage(collection, step))?.table;
  const partitions = inPartitions(distinct(rows.map(({ partitionId }) => partitionId)));
  return table ? showRows(collection, table, id, sql`${partitions} AND ${UNCACHED}`) : [];
}

type Standing = Pick<Waypoint, "state" | "note">;

function atWriter({ decision }: Entry, isHeld: boolean): Standing {
  const [bucket, note] = [bucketOf(decision), sentenceOf(decision)];
  if (decision.reason === "waiting" || decision.reason === "replay-waiting") return { state: "waiting", note };
  if (bucket === "byDesign" && (decision.method === "kafka" || decision.reason === "repeat"))
    return { state: "left-out", note };
  if (isMissing(bucket) && bucket !== "removed" && !decision.hop) return { state: "stopped", note };
  return bucket === "unknown" && !decision.logged && !isHeld
    ? { state: "unknown", note }
    : { state: "passed", note: "" };
}

function atTable(
  collection: TableCollection,
  step: Step,
  { record, decision }: Entry,
  before: Standing,
  rows: number,
): Standing {
  const [hops, { hop }] = [valueOf(collection.facts.hops), step];
  const [bucket, isOwn] = [bucketOf(decision), isStorage(collection, step)];
  const [fate, trace] = record ? [hops?.fates.get(hop?.id ?? null)?.get(record), hops?.traces.get(record)] : [];
  const isLostHere = !!hop && (trace?.lostAt === hop.id || (decision.hop === hop.id && isMissing(bucket)));
  if (fate?.says === "dropped" && before.state === "passed")
    return { state: "left-out", note: `By ${code(fate.clause)}.` };
  if (isLostHere)
    return { state: "stopped", note: "The view should have passed it on, and the table has no row for it." };
  if (isOwn && bucket === "removed") return { state: "stopped", note: sentenceOf(decision) };
  if (isOwn && decision.reason === "collapsed") return { state: "left-out", note: sentenceOf(decision) };
  if (isOwn && (isInTable(bucket) || (rows > 0 && trace?.isHeld)))
    return { state: "passed", note: rows > 0 ? `${plural(rows, "row")}.` : sentenceOf(decision) };
  if (isOwn && bucket === "unknown" && rows === 0 && before.state === "passed")
    return { state: "unknown", note: sentenceOf(decision) };
  if (before.state !== "passed" && before.state !== "unknown" && bucket !== "removed")
    return { state: "not-reached", note: "" };
  const check = hop && hops?.hops.get(hop.id);
  if (fate?.says === "whole" && (before.state === "passed" || fate.rows > 0)) {
    const kept = check?.groups ? "Its group has the right totals." : `${plural(fate.rows, "row")}.`;
    return { state: "passed", note: fate.rows === 0 ? "The table keeps no rows." : kept };
  }
  if (bucket === "pending") return { state: "waiting", note: sentenceOf(decision) };
  const isBeforeOwn = !isOwn && (hop?.feedsTable ?? true);
  if (isBeforeOwn && before.state === "passed" && (isInTable(bucket) || decision.logged))
    return { state: "passed", note: "" };
  const differs = check?.groups?.differences.length ? "Its group has other totals than it should." : null;
  return {
    state: "unknown",
    note: differs ?? check?.doubt?.reason ?? (isOwn ? sentenceOf(decision) : "It could not be checked."),
  };
}

/** The writer, and then each table of the route. */
export async function wayOf(collection: TableCollection, entry: Entry): Promise<Waypoint[]> {
  const { scope, facts, recorder } = collection;
  const { record } = entry;
  const stored = valueOf(facts.rows)?.byId.get(record?.id ?? "") ?? [];
  const writer = atWriter(entry, !!record && !!valueOf(facts.hops)?.traces.get(record)?.isHeld);
  const kafkaTable = valueOf(facts.route)?.kafkaTable;
  const name = kafkaTable ? dotted(kafkaTable.name) : (scope.connector ?? facts.target.group ?? "The consumer");
  const way: Waypoint[] = [{ name, ...writer, evidence: [] }];
  const standings = new Map<Step | null, Standing>([[null, writer]]);
  for (const step of valueOf(await stepsOf(collection)) ?? []) {
    const { table, hop } = step;
    const before = standings.get(step.parent) ?? writer;
    const isWriter = !hop && !!kafkaTable;
    const standing = isWriter
      ? writer
      : atTable(
          collection,
          step,
          entry,
          before,
          sumOf(stored, ({ count }) => count),
        );
    standings.set(step, standing);
    const place = hop?.to ?? table?.readAs;
    if (isWriter || !place || step.view?.select.includes("_raw_message")) continue;
    const times = record?.eventMs
      ? (table?.columns.filter((one) => one.name === scope.eventTime?.column && canBound(one) && timeType(one.type)) ??
        [])
      : [];
    const near = within(
      times,
      new Map(times.map((one) => [one.name, [BigInt(record?.eventMs ?? 0), BigInt(record?.eventMs ?? 0)]])),
    );
    const id = standing.state === "passed" && table?.engine.endsWith("MergeTree") ? (record?.id ?? null) : null;
    const isOwn = isStorage(collection, step) && stored.length > 0;
    const shown =
      id === null || !table
        ? []
        : await (isOwn ? showStoredRows(collection, id, stored) : showRows(collection, table, id, near));
    way.push({
      name: dotted(place),
      ...(hop && { via: hop.name.table }),
      ...standing,
      evidence: recorder.cited(shown),
    });
  }
  return way;
}
