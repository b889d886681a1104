import type { TableName } from "@/lib/model/facts/table";

const TRUSTED = Symbol("sql");

/** SQL with its values spelled out, so that the text which runs is the text which is shown and can be pasted. */
export interface Sql {
  readonly [TRUSTED]: true;
  readonly text: string;
}

export type SqlValue = Sql | string | number | bigint | readonly SqlValue[];

const trusted = (text: string): Sql => ({ [TRUSTED]: true, text });

function quoted(text: string, quote: "'" | "`"): string {
  const escaped = text.replace(/[\\'`]|[^\x20-\x7e\xa0-\uffff]/g, (character) => {
    if (character === "\\" || character === quote) return `\\${character}`;
    if (character === "'" || character === "`") return character;
    return [...Buffer.from(character)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");
  });
  return quote + escaped + quote;
}

function spell(value: SqlValue): string {
  if (typeof value === "string") return quoted(value, "'");
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") {
    if (!Number.isSafeInteger(value)) throw new RangeError(`${value} is not a whole number.`);
    return String(value);
  }
  return TRUSTED in value ? value.text : value.map(spell).join(", ");
}

/** A string always becomes a quoted literal, and a list its items with commas between. Nothing is put in raw. */
export function sql(parts: TemplateStringsArray, ...values: SqlValue[]): Sql {
  const margin = /^\n( *)/.exec(parts[0] ?? "")?.[1] ?? "";
  const text = parts.reduce((built, part, index) => {
    const value = values[index - 1];
    const indent = /^ */.exec(built.slice(built.lastIndexOf("\n") + 1))?.[0] ?? "";
    const inserted = value === undefined ? "" : spell(value).replaceAll("\n", `\n${indent}`);
    return built + inserted + part.replaceAll(`\n${margin}`, "\n");
  }, "");
  return trusted(text.trim().replace(/\n\s*\n/g, "\n"));
}

/** A piece of a definition, as ClickHouse itself prints it in its system tables. Nothing that a person typed here may be one. */
export const asDefined = (text: string): Sql => trusted(text);

export const NOTHING: Sql = trusted("");

export function identifier(name: string): Sql {
  return trusted(quoted(name, "`"));
}

export function tableIdentifier({ database, table }: TableName): Sql {
  return sql`${identifier(database)}.${identifier(table)}`;
}

export function anyOf(conditions: Sql[]): Sql {
  if (conditions.length === 0) return trusted("0");
  return trusted(`(${conditions.map((condition) => condition.text).join("\n  OR ")})`);
}

export function unionOf(queries: Sql[]): Sql {
  return trusted(queries.map((query) => query.text).join("\nUNION ALL\n"));
}

export function instant(ms: number): Sql {
  return sql`toDateTime64(${new Date(ms).toISOString().slice(0, -1).replace("T", " ")}, 3, 'UTC')`;
}

/** A query as a table expression. */
export function nested(query: Sql): Sql {
  return sql`
    (
      ${query}
    )`;
}
