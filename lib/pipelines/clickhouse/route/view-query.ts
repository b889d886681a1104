import type { TableName } from "@/lib/model/facts/table";

// ClickHouse runs a view's query. All that is needed here is where its clauses begin and end, in the one form in which
// system.tables prints them, so that its source can be replaced and each row can carry its record's number.

interface Token {
  text: string;
  at: number;
  depth: number;
}

const TOKEN = /'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`|\w+|\S/g;

function tokensOf(text: string): Token[] {
  let depth = 0;
  return [...text.matchAll(TOKEN)].map(({ 0: token, index }) => {
    if (token === ")" || token === "]") depth--;
    return { text: token, at: index, depth: token === "(" || token === "[" ? depth++ : depth };
  });
}

const isName = (text = ""): boolean => /^[A-Za-z_`]/.test(text);
export const unquoted = (name: string): string =>
  name.startsWith("`") ? name.slice(1, -1).replace(/\\(.)/g, "$1") : name;

/** The pieces between the separators that stand outside all brackets. */
export function split(text: string, separator: string): string[] {
  const cuts = tokensOf(text).filter((token) => token.depth === 0 && token.text === separator);
  const starts = [0, ...cuts.map(({ at }) => at + separator.length)];
  return starts.map((start, index) => text.slice(start, cuts[index]?.at).trim()).filter(Boolean);
}

/** An expression without the alias at its end. */
export function aliased(item: string): { expression: string; alias: string | null } {
  const [as, name] = tokensOf(item).slice(-2);
  return as?.text === "AS" && name && isName(name.text)
    ? { expression: item.slice(0, as.at).trim(), alias: unquoted(name.text) }
    : { expression: item, alias: null };
}

export interface Mentions {
  /** Each with its qualifiers, as in `["shop", "orders", "id"]`. */
  names: string[][];
  calls: string[];
  /** What follows FROM, JOIN or IN, where that is a name in a database. */
  tables: TableName[];
  readsFunction: boolean;
  hasSubquery: boolean;
}

export function mentionsIn(text: string): Mentions {
  const tokens = tokensOf(text);
  const found: Mentions = { names: [], calls: [], tables: [], readsFunction: false, hasSubquery: false };
  for (const [index, { text: word, at }] of tokens.entries()) {
    const before = tokens[index - 1]?.text;
    if (!isName(word) || before === "." || before === "AS") continue;
    const isRead = before === "FROM" || (before === "JOIN" && tokens[index - 2]?.text !== "ARRAY");
    const path = [unquoted(word)];
    for (let next = index + 1; tokens[next]?.text === "." && isName(tokens[next + 1]?.text); next += 2)
      path.push(unquoted(tokens[next + 1]?.text ?? ""));
    const [database = "", table] = path;
    found.hasSubquery ||= word === "SELECT";
    if (text[at + word.length] === "(") {
      found.calls.push(database);
      found.readsFunction ||= isRead;
    } else if (table !== undefined && (isRead || before === "IN")) found.tables.push({ database, table });
    else found.names.push(path);
  }
  return found;
}

/** One SELECT, of those that lead from a view's source to its result. */
export interface Select {
  with: string[];
  items: string[];
  /** What its FROM is called. */
  alias: string;
  joins: string[];
  /** The terms of WHERE, which must all hold. */
  conditions: string[];
  groupBy: string | null;
  settings: string | null;
}

const CLAUSE =
  /^(WITH|SELECT|FROM|PREWHERE|WHERE|GROUP|HAVING|WINDOW|QUALIFY|ORDER|LIMIT|OFFSET|SETTINGS|UNION|INTERSECT)$/;
const JOINING = /^(GLOBAL|ALL|ANY|ASOF|SEMI|ANTI|INNER|LEFT|RIGHT|FULL|CROSS|PASTE|OUTER|ARRAY|JOIN)$/;
const BY_BLOCK = "Its result depends on which rows came in one insert";

class Unevaluable extends Error {}

function clausesOf(text: string): Map<string, string> {
  const top = tokensOf(text).filter(({ depth }) => depth === 0);
  const heads = top.filter(
    ({ text: word }, index) => CLAUSE.test(word) && (word !== "FROM" || !/^IS|^NOT/.test(top[index - 2]?.text ?? "")),
  );
  const clauses = new Map<string, string>();
  for (const [index, { text: word, at }] of heads.entries()) {
    if (clauses.has(word) || (word === "WITH" && index > 0) || /^(UNION|INTERSECT)$/.test(word))
      throw new Unevaluable("It joins the results of several queries");
    if (/^(HAVING|WINDOW|QUALIFY|LIMIT|OFFSET)$/.test(word))
      throw new Unevaluable(`${BY_BLOCK}, because of its ${word}`);
    clauses.set(
      word,
      text
        .slice(at + word.length, heads[index + 1]?.at)
        .replace(/^ BY /, "")
        .trim(),
    );
  }
  return clauses;
}

/** FROM's first table, and each join after it. */
function partsOfFrom(from: string): string[] {
  const top = tokensOf(from).filter(({ depth }) => depth === 0);
  const starts = top.filter(
    ({ text, at }, index) =>
      JOINING.test(text) && !JOINING.test(top[index - 1]?.text ?? "") && from[at + text.length] === " ",
  );
  return [0, ...starts.map(({ at }) => at)].map((start, index) => from.slice(start, starts[index]?.at).trim());
}

const withoutBrackets = (text: string): string =>
  text.startsWith("(") && tokensOf(text).filter(({ depth }) => depth === 0).length === 2
    ? text.slice(1, -1).trim()
    : text;

function selectsOf(text: string, source: TableName, outerQueries: Map<string, string>): Select[] {
  const clauses = clausesOf(text);
  const [items, [first = "", ...joins]] = [clauses.get("SELECT") ?? "", partsOfFrom(clauses.get("FROM") ?? "")];
  if (/^DISTINCT |\bOVER\b/.test(items)) throw new Unevaluable(`${BY_BLOCK}, because of its DISTINCT or OVER`);
  if (/\bAPPLY\b|\bCOLUMNS\(|(?<!count)\(\*|, \*\)/i.test(items))
    throw new Unevaluable("It computes with all of a row's columns at once");
  if (split(first, ",").length > 1 || joins.some((join) => /^(GLOBAL |ALL |ANY )*(RIGHT|FULL|PASTE)\b/.test(join)))
    throw new Unevaluable("Its join can make rows that come from no record");
  const definitions = split(clauses.get("WITH") ?? "", ",");
  const queries = new Map(outerQueries);
  for (const definition of definitions) {
    const [, name, query] = /^(\S+) AS (\(.*\))$/s.exec(definition) ?? [];
    if (name && query) queries.set(name, query);
  }
  const { expression: table, alias } = aliased(first.replace(/ FINAL$/, ""));
  const inner = queries.get(table) ?? (table.startsWith("(") ? table : null);
  queries.delete(table);
  const [named] = mentionsIn(`FROM ${table}`).tables;
  if (inner === null && (named?.database !== source.database || named.table !== source.table))
    throw new Unevaluable("Its source is not the first table that it reads");
  const where = ["PREWHERE", "WHERE"].flatMap((clause) => clauses.get(clause) ?? []);
  const own: Select = {
    with: definitions.filter((definition) => !definition.startsWith(`${table} AS (`)),
    items: split(items, ","),
    alias: alias ?? (inner === null ? source.table : inner === table ? "source" : unquoted(table)),
    joins,
    // Outside brackets, OR binds less tightly than AND.
    conditions: where.flatMap((all) => (split(all, "OR").length > 1 ? [all] : split(all, "AND").map(withoutBrackets))),
    groupBy: clauses.get("GROUP") ?? null,
    settings: clauses.get("SETTINGS") ?? null,
  };
  return [...(inner === null ? [] : selectsOf(withoutBrackets(inner), source, queries)), own];
}

/** A column's name may start with its table's database, which a subquery in that table's place does not have. */
function withoutDatabase(text: string, { database, table }: TableName): string {
  const tokens = tokensOf(text);
  const qualifiers = tokens.filter((_, index) => {
    const words = tokens.slice(index, index + 4).map((token) => unquoted(token.text));
    return JSON.stringify(words) === JSON.stringify([database, ".", table, "."]);
  });
  return qualifiers.reduceRight(
    (rest, { at, text: name }) => rest.slice(0, at) + rest.slice(at + name.length + 1),
    text,
  );
}

/** The SELECTs of a view, the innermost first, or why it cannot be run for single records. */
export function parseView(query: string, source: TableName): Select[] | string {
  if (query.includes("[HIDDEN]")) return "ClickHouse hides part of its query";
  try {
    return selectsOf(withoutBrackets(withoutDatabase(query, source)), source, new Map());
  } catch (error) {
    if (error instanceof Unevaluable) return error.message;
    throw error;
  }
}

/** All that a SELECT says but for its FROM's first table. */
export const textOfSelect = (select: Select): string =>
  [...select.with, ...select.items, ...select.joins, ...select.conditions, select.groupBy ?? ""].join(", ");
