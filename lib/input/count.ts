import { InputError, quote } from "./errors";

const PLAIN = /^\d+$/;
const GROUPED = /^[1-9]\d{0,2}([,_'’\s])\d{3}(\1\d{3})*$/;
const GROUPED_IN_LAKHS = /^[1-9]\d?(,\d{2})+,\d{3}$/;
// One dot could be a decimal point. Two cannot.
const GROUPED_BY_DOTS = /^[1-9]\d{0,2}(\.\d{3}){2,}$/;

/** A whole number, with or without thousands separators. */
export function parseCount(typed: string): number {
  const text = typed.trim();
  if (![PLAIN, GROUPED, GROUPED_IN_LAKHS, GROUPED_BY_DOTS].some((form) => form.test(text))) {
    throw new InputError(`${quote(text)} is not a count. Write a whole number, such as 48210 or 48,210.`);
  }
  const count = Number(text.replace(/\D/g, ""));
  if (!Number.isSafeInteger(count)) throw new InputError(`${quote(text)} is too large to be a count.`);
  return count;
}
