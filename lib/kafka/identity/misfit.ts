import { MASKED } from "@/lib/model/evidence";
import type { Misfit } from "@/lib/model/facts/records";
import { clip } from "@/lib/wording/count";
import { decodeJson } from "../records/json";
import { RecordReading } from "../records/reading";
import { fieldOf, isFields, jsonOf, Scalar, textOf, type Tree } from "../records/tree";
import { bareType, integerRange, oncePerType, timeType } from "./column-type";
import { eventTimeMs } from "./event-time";
import { idColumn } from "./id-columns";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$|^[+-]?(nan|inf|infinity)$/i;

/** Only what ClickHouse is sure to refuse or mangle. A type that is not known here fits anything. */
function fits(value: Tree, declared: string): boolean {
  const type = bareType(declared);
  // A null becomes the column's default, and a String takes any JSON as its text.
  if (value === null || type === "String") return true;
  // The sink converts these by their schema, each kind of column in its own way.
  if (value instanceof Scalar && value.kind !== "number") return true;
  const element = /^Array\((.*)\)$/.exec(type)?.[1];
  if (element !== undefined) return Array.isArray(value) && value.every((item) => fits(item, element));
  if (/^(Map|Tuple)\(/.test(type)) return isFields(value) || Array.isArray(value);

  const text = typeof value === "boolean" ? String(Number(value)) : textOf(value);
  const test = scalarTest(type);
  return test === null || (text !== null && test(text));
}

const scalarTest = oncePerType((type): ((text: string) => boolean) | null => {
  if (integerRange(type) || type === "UUID" || type.startsWith("FixedString")) {
    const { spell } = idColumn("", type, "UTC");
    return (text) => spell(text) !== null;
  }
  if (/^(B?Float|Decimal)/.test(type)) return (text) => NUMBER.test(text);
  if (timeType(type)) return (text) => NUMBER.test(text) || eventTimeMs(text, "UTC") !== null;
  if (type === "Bool") return (text) => /^(0|1|true|false)$/i.test(text);
  if (type === "IPv4") return (text) => /^(\d{1,3}\.){3}\d{1,3}$/.test(text);
  if (!type.startsWith("Enum")) return null;
  const members = [...type.matchAll(/'((?:[^'\\]|\\.)*)' = (-?\d+)/g)].flatMap(([, name = "", number]) => [
    name.replace(/\\(.)/g, "$1"),
    number,
  ]);
  return (text) => members.includes(text);
});

/** The first field of a record that its column of the same name could not hold. `masked` gives the row to quote from. */
export function misfitIn(
  reading: RecordReading,
  columns: Record<string, string>,
  masked?: () => string | null,
): Misfit | null {
  const value = reading.decoded("value");
  // A record that only Rowtrace cannot read is none the worse for it.
  if (!value?.ok) return value?.problem.kind === "damaged" ? { column: null, problem: value.problem.reason } : null;
  const { row } = reading;
  if (!isFields(row)) {
    return reading.isBinary("value") ? null : { column: null, problem: "The value is not a JSON object." };
  }
  for (const [column, field] of Object.entries(row)) {
    const type = Object.hasOwn(columns, column) ? columns[column] : undefined;
    if (type === undefined || fits(field, type)) continue;
    const quoted = masked ? (fieldOf(decodeJson(Buffer.from(masked() ?? ""))?.value, column) ?? MASKED) : field;
    const shown = clip(textOf(quoted) ?? jsonOf(quoted), 60).replaceAll("`", "'");
    return { column, problem: `\`${column}\` is \`${shown}\`, which does not fit \`${clip(type, 80)}\`.` };
  }
  return null;
}
