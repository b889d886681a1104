import type { FlatMessage, Row } from "../../programs/canal-settings";

export const DATABASE = "challenge";
export const TABLE = "works";

/** The index's fields. The adapter's mapping file forgets to say that `studentJson` is an object. */
export const WORKS_MAPPING: Record<string, object> = {
  id: { type: "long" },
  title: { type: "text" },
  status: { type: "keyword" },
  score: { type: "integer" },
  studentJson: { properties: { name: { type: "keyword" } } },
};

const MYSQL_TYPES = {
  id: "bigint(20)",
  title: "varchar(255)",
  status: "varchar(16)",
  score: "int(11)",
  studentJson: "text",
};
const JDBC_TYPES = { id: -5, title: 12, status: 12, score: 4, studentJson: 2005 };

/** A flat message before it has an id and its times. */
export type Change = Omit<FlatMessage, "id" | "es" | "ts">;

export function work(id: number, columns: Row = {}): Row {
  return { id: String(id), title: `作品 ${id}`, status: "draft", score: "0", studentJson: null, ...columns };
}

export function works(firstId: number, count: number): Row[] {
  return Array.from({ length: count }, (_, index) => work(firstId + index));
}

function change(type: string, data: Row[] | null, old: Row[] | null = null): Change {
  const columns = { pkNames: ["id"], mysqlType: MYSQL_TYPES, sqlType: JDBC_TYPES };
  return { database: DATABASE, table: TABLE, type, isDdl: false, sql: "", gtid: "", ...columns, data, old };
}

export const inserted = (rows: Row[]): Change => change("INSERT", rows);
export const deleted = (rows: Row[]): Change => change("DELETE", rows);

/** `old` holds the earlier values of the changed columns only. */
export function updated(before: Row[], set: Row): Change {
  const earlier = (row: Row): Row => Object.fromEntries(Object.keys(set).map((name) => [name, row[name] ?? null]));
  const after = before.map((row) => ({ ...row, ...set }));
  return change("UPDATE", after, before.map(earlier));
}

export function altered(sql: string): Change {
  return { ...change("ALTER", null), isDdl: true, sql, pkNames: null, mysqlType: null, sqlType: null };
}
