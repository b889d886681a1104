import type { RowVersion } from "@/lib/model/facts/records";
import type { TableShape } from "@/lib/model/facts/table";
import type { FieldMapping } from "@/lib/model/pipeline";
import { DELETE_MARKS, stateOf } from "../records/debezium";
import type { RecordReading } from "../records/reading";
import { fieldOf, isFields, jsonOf, textOf, type Fields } from "../records/tree";
import { comparableValue, MOST_COLUMNS } from "./row-values";

// A position in the source's log is another for each change.
const POSITION = /^(_version|(__source_|__|source\.)(lsn|pos|scn|change_lsn))$/;

interface Change {
  deletes: boolean;
  row: Fields;
  before: Fields | null;
}

/** An insert has no earlier version. A row that the source's own transform has flattened is known by its marks. */
function changeOf(reading: RecordReading): Change | null {
  const { event, row } = reading;
  if (event) {
    const state = reading.isUnwrapped ? row : stateOf(event);
    if (event.operation === "create" || !isFields(state)) return null;
    return { deletes: event.operation === "delete", row: state, before: event.before };
  }
  const [deleted, op] = [textOf(fieldOf(row, "__deleted")), textOf(fieldOf(row, "__op"))];
  if (!isFields(row) || (deleted ?? op) === null || op === "c") return null;
  return { deletes: deleted === "true" || op === "d", row, before: null };
}

/**
 * The table may have an earlier version of a changed row, with the same id and event time. This gives the values that
 * a row must have to be this change's, and says whether they are enough to tell. Null for a record that is no change.
 */
export function versionOf(
  reading: RecordReading,
  table: Pick<TableShape, "columns" | "serverZone">,
  identity: FieldMapping[],
): { version: RowVersion; values: Map<string, string> } | null {
  const change = changeOf(reading);
  if (!change) return null;
  const { deletes, row, before } = change;
  const comparable = (fields: Fields, name: string): string | null => {
    const value = fieldOf(fields, name);
    return value === null ? "" : comparableValue(value, table.columns[name] ?? "", table.serverZone);
  };
  const isMark = (name: string): boolean => POSITION.test(name) || DELETE_MARKS.includes(name);
  // A delete may have placeholders for all but its key, and what a sink makes of those varies.
  const stored = Object.keys(row)
    .filter((name) => Object.hasOwn(table.columns, name) && (!deletes || isMark(name)))
    .sort((a, b) => Number(isMark(b)) - Number(isMark(a)));
  const known = stored.flatMap((name): [string, string][] => {
    const text = comparable(row, name);
    return text === null ? [] : [[name, text]];
  });
  const values = new Map(known.slice(0, MOST_COLUMNS));

  const earlier = (name: string): string | null =>
    before && fieldOf(before, name) !== undefined ? comparable(before, name) : null;
  const isUnchanged = (name: string): boolean =>
    before !== null && jsonOf(fieldOf(before, name) ?? null) === jsonOf(row[name] ?? null);
  const isPlaced =
    identity.some(({ field }) => POSITION.test(field ?? "")) ||
    [...values].some(([name, text]) => POSITION.test(name) && text !== "");
  // A `before` with only the key has nulls or zeros elsewhere, and those are not what the row had.
  const showsChange = [...values].some(([name, text]) => ![null, "", "0", text].includes(earlier(name)));
  const isWhole = stored.every((name) => values.has(name) || isUnchanged(name));
  const telling = isPlaced || (deletes ? values.size > 0 : showsChange || (isWhole && values.size > identity.length));
  return { version: { deletes, telling }, values };
}
