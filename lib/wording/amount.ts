/** Decimal text with its thousands set apart, and every digit kept. */
export function formatDecimal(text: string): string {
  const [whole = "", fraction] = text.split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",").replace("-", "−") + (fraction === undefined ? "" : `.${fraction}`);
}

/** The same with its sign, for a difference. */
export function formatChange(change: string | number): string {
  const text = String(change);
  return /^[-0]$|^-/.test(text) ? formatDecimal(text) : `+${formatDecimal(text)}`;
}
