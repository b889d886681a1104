import { bareType, timeType } from "@/lib/kafka/identity/column-type";
import type { TableShape } from "@/lib/model/facts/table";

/** The columns that hold a time. The one that decides a row's partition comes first. */
export function timeColumnsIn({
  columns,
  partitionKey,
  sortingKey,
}: Pick<TableShape, "columns" | "partitionKey"> & { sortingKey: string[] }): string[] {
  const partitioning = partitionKey.split(/[^\p{L}\p{N}_]+/u);
  const rank = (column: string): number =>
    4 * Number(partitioning.includes(column)) +
    2 * Number(!timeType(columns[column] ?? "")?.dateOnly) +
    Number(sortingKey.includes(column));
  return Object.keys(columns)
    .filter((name) => timeType(columns[name] ?? "") !== null)
    .sort((a, b) => rank(b) - rank(a));
}

/** The function that adds a column of this type up. Null where a total of it would mean nothing. */
export function adderOf(type: string): string | null {
  const [, simple, state, inner = ""] = /^(Simple)?AggregateFunction\((\w+)(?:, (.*))?\)$/.exec(type) ?? [];
  if (state === undefined) return /^(U?Int\d|Float|Decimal)/.test(bareType(type)) ? "sum" : null;
  if (!/^(sum|count)(If)?$/.test(state)) return null;
  return simple ? adderOf(inner) : `${state}Merge`;
}

export const canFilterBy = (type: string): boolean =>
  /^(U?Int\d|Float|Decimal|Bool|String|FixedString|UUID|Enum|Date|IPv)/.test(bareType(type));
