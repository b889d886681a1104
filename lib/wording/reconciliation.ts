import { CAUSES, type Cause, type NumberAsked } from "@/lib/model/reconciliation";
import { plural } from "./count";

export const ANSWER_LABELS = { agrees: "The number is right", differs: "The number is off", unknown: "Cannot tell" };

/** "The sum of amount where merchant is 42, dated by the column ts". */
export function describeAsked({ sum, time, where }: NumberAsked): string {
  const filters = where.map(({ column, value }) => `${column} is ${value}`).join(" and ");
  return `${sum === null ? "Rows" : `The sum of ${sum}`}${filters && ` where ${filters}`}, dated by the column ${time}`;
}

export const describeCause = ({ kind, records }: Cause): string =>
  CAUSES[kind][1] + (records === null ? "" : `: ${plural(records, "record")}`);
