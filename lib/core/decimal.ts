import Big from "big.js";

// Past this, an exponent would have it spell out millions of digits.
const NUMBER = /^[+-]?(\d{1,80}\.?\d{0,80}|\.\d{1,80})(e[+-]?\d{1,2})?$/i;

export const ZERO: Big = new Big(0);

/** Null for text that is no number. */
export const decimalOf = (text: string | null): Big | null =>
  text !== null && NUMBER.test(text.trim()) ? new Big(text.trim().replace(/^\+/, "")) : null;

export const totalOf = (amounts: readonly (Big | string)[]): Big =>
  amounts.reduce<Big>((sum, one) => sum.plus(one), ZERO);
