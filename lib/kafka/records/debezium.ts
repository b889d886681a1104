import type { DebeziumHandling } from "@/lib/model/facts/connector";
import { fieldOf, isFields, numberOf, textOf, type Fields, type Tree } from "./tree";

const OPERATIONS = { c: "create", r: "snapshot", u: "update", d: "delete", t: "truncate", m: "message" } as const;

/** One change to a row of the source's table. */
export interface ChangeEvent {
  operation: (typeof OPERATIONS)[keyof typeof OPERATIONS];
  before: Fields | null;
  after: Fields | null;
  envelope: Fields;
}

/** The columns by which a sink, or a transform before it, marks the row of a delete. */
export const DELETE_MARKS = ["is_deleted", "__deleted", "__op"];

/** Null for any other value. That includes MongoDB's events, whose documents are strings. */
export function changeEventOf(value: Tree): ChangeEvent | null {
  const op = fieldOf(value, "op");
  if (typeof op !== "string" || !isFields(value) || !isFields(fieldOf(value, "source"))) return null;
  const operation = Object.entries(OPERATIONS).find(([letter]) => letter === op)?.[1];
  const [before = null, after = null] = [fieldOf(value, "before"), fieldOf(value, "after")];
  if (!operation || !(before === null || isFields(before)) || !(after === null || isFields(after))) return null;
  const isRowless = operation === "truncate" || operation === "message";
  return (before ?? after) !== null || isRowless ? { operation, before, after, envelope: value } : null;
}

/** The row that the event is about: as it is now, or for a delete as it was. */
export const stateOf = ({ operation, before, after }: ChangeEvent): Fields | null =>
  operation === "delete" ? before : after;

/** The sink's `_version`: PostgreSQL's LSN, or MySQL's GTID number or else its position in the binlog. */
function versionOf({ envelope }: ChangeEvent): Fields {
  const said = (name: string): string => textOf(fieldOf(fieldOf(envelope, "source"), name)) ?? "";
  const version = [said("lsn"), /^[^:]*:\s*(\d+)\s*$/.exec(said("gtid"))?.[1] ?? "", said("pos")].find((text) =>
    /^\d+$/.test(text),
  );
  return version === undefined ? {} : { _version: numberOf(version) };
}

/** The row that the connector makes of an event, or null where it makes none. */
export function rowOf(event: ChangeEvent, { by, deletesMakeRows, added }: DebeziumHandling): Fields | null {
  const state = stateOf(event);
  const deletes = event.operation === "delete";
  if (state === null || (deletes && !deletesMakeRows)) return null;
  if (by === "sink") return { ...state, ...versionOf(event), is_deleted: numberOf(Number(deletes)) };
  const extras = added.map(({ name, path }) => [name, path.reduce<Tree | undefined>(fieldOf, event.envelope) ?? null]);
  return {
    ...state,
    ...(deletesMakeRows && { __deleted: String(deletes) }),
    ...(Object.fromEntries(extras) as Fields),
  };
}
