import { InputError, quote } from "./errors";

const UNITS: [name: RegExp, ms: number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
];
const TERM = /(\d+(?:\.\d+)?)\s*([a-z]+)\s*/giy;

/** `90s`, `1h30m`, `2 hours`. A day is 24 hours, whatever the clocks do. */
export function parseDurationMs(typed: string): number {
  const text = typed.trim();
  const refusal = new InputError(`${quote(text)} is not a duration. Write it like 90s, 15m, 2h, 1d or 1h30m.`);
  const terms = [...text.matchAll(TERM)];
  if (terms.length === 0 || terms.map(([term]) => term).join("") !== text) throw refusal;
  let totalMs = 0;
  for (const [, amount, unit = ""] of terms) {
    if (unit === "M") throw new InputError(`In ${quote(text)}, M could be minutes or months. Write m or d.`);
    const unitMs = UNITS.find(([name]) => name.test(unit.toLowerCase()))?.[1];
    if (unitMs === undefined) throw refusal;
    totalMs += Number(amount) * unitMs;
  }
  if (totalMs < 1) throw new InputError(`${quote(text)} is no time at all. Give a duration above zero.`);
  if (totalMs > Number.MAX_SAFE_INTEGER) throw new InputError(`${quote(text)} is too long. Give a shorter duration.`);
  return Math.round(totalMs);
}
