import type { ColumnDefinitionBuilder, Generated } from "kysely";

/** Only what SQLite and PostgreSQL treat alike. `serial` is a primary key that counts up. */
export type ColumnType = "text" | "integer" | "bytes" | "serial";

export interface Column<Value> {
  type: ColumnType;
  constrain: (column: ColumnDefinitionBuilder) => ColumnDefinitionBuilder;
  /** Never set: it carries the type of the column's values. */
  value?: Value;
}

export type RowOf<Columns> = { [Name in keyof Columns]: Columns[Name] extends Column<infer Value> ? Value : never };

export const text: Column<string> = { type: "text", constrain: (column) => column.notNull() };
export const integer: Column<number> = { type: "integer", constrain: (column) => column.notNull() };
export const bytes: Column<Buffer> = { type: "bytes", constrain: (column) => column.notNull() };
export const key: Column<string> = { type: "text", constrain: (column) => column.primaryKey() };
export const unique: Column<string> = { type: "text", constrain: (column) => column.notNull().unique() };
export const serial: Column<Generated<number>> = { type: "serial", constrain: (column) => column };

export const oneOf = <Value extends string>(): Column<Value> => text as Column<Value>;

export function nullable<Value>({ type }: Column<Value>): Column<Value | null> {
  return { type, constrain: (column) => column };
}

/** With no `onDelete`, the row that it names cannot be deleted. */
export function idIn<Value>(table: string, own: Column<Value>, onDelete?: "cascade" | "set null"): Column<Value> {
  const refer: Column<Value>["constrain"] = (column) => own.constrain(column).references(`${table}.id`);
  return { ...own, constrain: (column) => (onDelete ? refer(column).onDelete(onDelete) : refer(column)) };
}
