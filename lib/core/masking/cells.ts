import { maskMessage } from "./message";

/** How to show the cells of a column where fields are masked. Undefined leaves it to the rule in `maskCell`. */
export type CellRules = (column: string) => ((text: string) => string) | undefined;

export const asItIs = (text: string): string => text;

/** For an answer that holds nothing of a record but its id, or whose content has been masked already. */
export const HOLDS_NO_CONTENT: CellRules = () => asItIs;

/** Rules that show these columns as they are. */
export const showing =
  (...columns: string[]): CellRules =>
  (column) =>
    columns.includes(column) ? asItIs : undefined;

const NAME_NUMBER_OR_TIME = /^(?:[\w.:/-]*|[\d :.-]+)$/;

/** Free text that no rule vouches for is taken for an error that may quote a record. */
export function maskCell(text: string, column: string, rules: CellRules | undefined): string {
  const rule = rules?.(column);
  if (rule) return rule(text);
  return NAME_NUMBER_OR_TIME.test(text) ? text : maskMessage(text);
}
