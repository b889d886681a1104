import { distinct } from "@/lib/model/grouping";
import type { IndexTarget } from "@/lib/model/search-index";

export function camelCase(column: string): string {
  const words = column === column.toUpperCase() ? column.toLowerCase() : column;
  return words.replace(/(?<=[^_])_+(.)/g, (_all, first: string) => first.toUpperCase());
}

/** The names that a column may have in a document, the likeliest first. */
export function fieldNamesFor(column: string, { fields }: Pick<IndexTarget, "fields">): string[] {
  const given = Object.entries(fields).find(([name]) => name.toLowerCase() === column.toLowerCase());
  return given ? [given[1]] : distinct([column, camelCase(column)]);
}

export const isIgnored = (column: string, { ignored }: Pick<IndexTarget, "ignored">): boolean =>
  ignored.some((name) => name.toLowerCase() === column.toLowerCase());
