import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDurationMs } from "./duration";
import { InputError } from "./errors";
import { decodeText } from "./text";
import { parseTimezone } from "./time";
import { parseWindow } from "./window";

const SEEDED = { seed: 1, numRuns: 300 };
const NOW = new Date("2026-12-24T12:00:00Z");

const madeOf = (...pieces: string[]): fc.Arbitrary<string> =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => parts.join(""));

/** Undefined for a refusal. Any other error is a crash. */
function unlessRefused<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

test("a duration is the sum of its terms", () => {
  const units = Object.entries({ ms: 1, s: 1e3, min: 6e4, H: 36e5, days: 864e5, w: 6048e5 });
  const terms = fc.array(fc.tuple(fc.integer({ min: 1, max: 999 }), fc.constantFrom(...units)), { minLength: 1 });
  const property = fc.property(terms, fc.constantFrom("", " "), (all, gap) => {
    const typed = all.map(([amount, [unit]]) => `${amount}${gap}${unit}`).join(gap);
    expect(parseDurationMs(typed)).toBe(all.reduce((sum, [amount, [, ms]]) => sum + amount * ms, 0));
  });
  fc.assert(property, SEEDED);
});

test("any text gives a whole, positive number of milliseconds, or a refusal", () => {
  const typed = fc.tuple(madeOf("0", "1", ".", "-", "e", "9".repeat(400)), madeOf("s", "m", "w", " ", "1"));
  const property = fc.property(typed, (parts) => {
    const ms = unlessRefused(() => parseDurationMs(parts.join(""))) ?? 1;
    expect(Number.isSafeInteger(ms) && ms > 0).toBe(true);
  });
  fc.assert(property, { ...SEEDED, examples: [[["9".repeat(400), "s"]]] });
});

test("any two times give a window that has passed and is not empty, or a refusal", () => {
  const dates = ["2026-12-01", "2026-12-24", "2026-02-30", "0000-01-01", "9999-12-31", "1798110000", "now", ""];
  const time = fc
    .tuple(fc.constantFrom(...dates), madeOf("T", " ", "00:00", "24:00", "23:59:60", ".5", "Z", "+23:59", "-05"))
    .map((parts) => parts.join(""));
  const zones = fc.constantFrom("UTC", "Pacific/Kiritimati", "America/Sao_Paulo");
  const property = fc.property(time, time, zones, (from, to, zone) => {
    const window = unlessRefused(() => parseWindow({ from, to }, zone, NOW));
    return !window || (window.from >= "1970" && window.from < window.to && window.to <= NOW.toISOString());
  });
  fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test("a zone is read in any case, and whatever is taken for one can be used", () => {
  const known = fc.constantFrom(...Intl.supportedValuesOf("timeZone").filter((zone) => zone.includes("/")));
  const property = fc.property(known, madeOf("Etc", "/", "GMT", "+", "1", "Asia", "..", "'"), (zone, typed) => {
    expect(parseTimezone(` ${zone.toUpperCase()} `).toLowerCase()).toBe(zone.toLowerCase());
    const timeZone = unlessRefused(() => parseTimezone(typed));
    expect(() => new Intl.DateTimeFormat("en", { timeZone })).not.toThrow();
  });
  fc.assert(property, { ...SEEDED, numRuns: 60 });
});

test("a text file reads the same in each encoding and with each line ending", () => {
  const line = fc.string({ unit: "grapheme" }).map((text) => `id${text.replace(/[\0\r\n\uFEFF]/g, "")}`);
  const ending = fc.constantFrom("\n", "\r\n", "\r");
  const property = fc.property(fc.array(line, { minLength: 1 }), ending, fc.boolean(), (lines, end, marked) => {
    const text = lines.join(end);
    const utf16 = (): Buffer => Buffer.from(`\uFEFF${text}`, "utf16le");
    for (const file of [Buffer.from(marked ? `\uFEFF${text}` : text), utf16(), utf16().swap16()]) {
      expect(decodeText(file)).toBe(lines.join("\n"));
    }
  });
  fc.assert(property, SEEDED);
});
