export const SORT_ORDERS = ["asc", "desc"] as const;

export interface Sort<Column extends string = string> {
  column: Column;
  order: (typeof SORT_ORDERS)[number];
}

/** What a row is sorted by. A list is compared part by part, such as a partition and then an offset. */
export type SortValue = string | number | null | readonly (string | number)[];

/** `digits` keeps apart the numbers that a double cannot, such as 64-bit ids and long decimals. */
type Part = string | { rough: number; digits: string };
export type SortKey = Part[];

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const PLAIN_DECIMAL = /^([-+]?\d+)(?:\.(\d*))?$/;
const TEXT = new Intl.Collator("en", { numeric: true });

/** Numbers by value, then text in natural order. Nulls come last either way, and equal rows keep their order. */
export function sortedBy<Row>(rows: readonly Row[], valueOf: (row: Row) => SortValue, order: Sort["order"]): Row[] {
  const sign = order === "asc" ? 1 : -1;
  return rows
    .map((row) => ({ row, key: sortKeyOf(valueOf(row)) }))
    .sort(({ key: a }, { key: b }) => (a && b ? sign * compareKeys(a, b) : Number(!a) - Number(!b)))
    .map(({ row }) => row);
}

export function sortKeyOf(value: SortValue): SortKey | undefined {
  return value === null ? undefined : [value].flat().map(partOf);
}

function partOf(value: string | number): Part {
  return typeof value === "number" || NUMBER.test(value) ? { rough: Number(value), digits: String(value) } : value;
}

export function compareKeys(a: SortKey, b: SortKey): number {
  for (const [index, part] of a.entries()) {
    const other = b[index];
    const difference = other === undefined ? 1 : compareParts(part, other);
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
}

function compareParts(a: Part, b: Part): number {
  if (typeof a === "string") return typeof b === "string" ? TEXT.compare(a, b) : 1;
  if (typeof b === "string") return -1;
  if (a.rough !== b.rough) return a.rough < b.rough ? -1 : 1;
  return a.digits === b.digits ? 0 : compareDecimals(a.digits, b.digits);
}

function compareDecimals(a: string, b: string): number {
  const [, aWhole, aFraction = ""] = PLAIN_DECIMAL.exec(a) ?? [];
  const [, bWhole, bFraction = ""] = PLAIN_DECIMAL.exec(b) ?? [];
  if (aWhole === undefined || bWhole === undefined) return 0;
  const places = Math.max(aFraction.length, bFraction.length);
  return Number(BigInt(aWhole + aFraction.padEnd(places, "0")) - BigInt(bWhole + bFraction.padEnd(places, "0")));
}
