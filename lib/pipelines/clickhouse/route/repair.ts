import { idColumn } from "@/lib/kafka/identity/id-columns";
import type { TopicRecord } from "@/lib/model/facts/records";
import { distinct, sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { hasIdAmong } from "../client/lookup";
import type { TableCollection } from "../client/session";
import { asDefined, identifier, NOTHING, sql, tableIdentifier } from "../client/sql";
import { wholeOf } from "./inputs";
import type { StepCheck } from "./step-check";

// Each statement lists them three times, within ClickHouse's 256 KiB.
const IDS_PER_STATEMENT = 1500;
const MOST_STATEMENTS = 50;

/** Runs the view again on the table before, for these records alone. Rows that have come since are not written again. */
export function repairOf({ scope, facts }: TableCollection, check: StepCheck, lost: TopicRecord[]): string[] {
  const { comparing, parent, step } = check;
  const { view, source, table } = step;
  const identity = scope.identity?.map(({ column }) => column).join();
  const isFromTable = source?.engine.endsWith("MergeTree") && parent?.keepsRows;
  if (
    !view?.target ||
    !table ||
    !source ||
    !isFromTable ||
    !comparing ||
    comparing.idColumns.map(({ name }) => name).join() !== identity
  )
    return [];
  const zone = valueOf(facts.table)?.serverZone ?? "UTC";
  const columns = comparing.idColumns.map(({ name, type }) => idColumn(name, type, zone));
  const { made } = check.rowsFrom(wholeOf(source));
  if (columns.some(({ name }) => made.columns.get(name)?.origin !== name)) return [];
  let fansOut = false;
  for (let on = step.parent; on; on = on.parent) fansOut ||= /JOIN |arrayJoin\(/.test(on.view?.select ?? "");
  const given = table.columns.filter(({ name, kind }) => made.columns.has(name) && ["", "DEFAULT"].includes(kind));
  // A joined table's `*` can fill columns that are not known here.
  if (/(SELECT|,) (\S+\.)?\*.* JOIN /.test(view.select)) return [];
  const names = given.map(({ name }) => identifier(name));
  const target = tableIdentifier(table.readAs.table === table.table ? view.target : table.readAs);
  const found = parent.isOfStorage && !fansOut ? valueOf(facts.rows)?.byId : null;
  const ids = distinct(lost.flatMap(({ id }) => id ?? [])).filter(
    (id) => sumOf(found?.get(id) ?? [], ({ count }) => count) <= 1,
  );
  const count = Math.min(MOST_STATEMENTS, Math.ceil(ids.length / IDS_PER_STATEMENT));
  return Array.from({ length: count }, (_, index) => {
    const isLost = hasIdAmong(columns, ids.slice(index * IDS_PER_STATEMENT, (index + 1) * IDS_PER_STATEMENT));
    const key = columns.map(({ name }) => identifier(name));
    // Of several rows with one id, some are copies, older versions or another record's.
    const isSingle = sql`AND (${key}) IN (SELECT ${key} FROM ${tableIdentifier(source.readAs)} WHERE ${isLost} GROUP BY ${key} HAVING count() = 1)`;
    return sql`
      INSERT INTO ${target} (${names})
      SELECT ${names} FROM (${asDefined(view.select)})
      WHERE ${isLost} AND (${key}) NOT IN (SELECT ${key} FROM ${target} WHERE ${isLost})
      ${fansOut ? NOTHING : isSingle};`.text;
  });
}
