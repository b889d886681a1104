import fc from "fast-check";
import { expect, test } from "vitest";
import { Glance } from "./glance";
import { RecordReading } from "./reading";

const RUNS = { seed: 20_261_225, numRuns: 3000 };

// Written as text, since JSON.stringify would never repeat a name, escape a letter or keep a long number.
const name = fc.constantFrom("id", "a", "a.id", "\\u0069d", "0", "__proto__", "op", "source", "payload", "schema");
const space = fc.constantFrom("", "", " ", "\n");
const { object } = fc.letrec<{ value: string; object: string }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("1", "-0", "1.0", "1e3", "12.50", "9007199254740993", "1.00000000000000000001", "true", "null"),
    fc.constantFrom('"x"', '"id"', '"\\"id\\":5"', '"\\ud83e"', '"c"', '""', "01", "[1]"),
    tie("object"),
  ),
  object: fc
    .array(fc.tuple(name, space, tie("value")), { maxLength: 4 })
    .map((fields) => `{${fields.map(([key, gap, value]) => `"${key}"${gap}:${gap}${value}`).join()}}`),
}));

function parses(text: string): boolean {
  try {
    return JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

test("whatever a glance says of a field, the whole decoding says too", () => {
  let answered = 0;
  fc.assert(
    fc.property(object, fc.constantFrom("id", "a.id", "a.a.id", "a.0", "__proto__", "__proto__.id"), (text, field) => {
      const value = Buffer.from(text);
      const seen = Glance.of(value)?.textAt(field) ?? null;
      if (seen === null) return;
      answered++;
      const whole = new RecordReading({ key: null, value });
      whole.decoded("value");
      expect(whole.at({ from: "value", field })).toBe(seen);
    }),
    RUNS,
  );
  expect(answered).toBeGreaterThan(30);
});

test("a glance is refused for exactly the text that is not JSON", () => {
  const pieces = [...'{}[]":,\\ \n-+.eE01u/'.split(""), "null", "tru", "true", '"k"', '"k":', "\\u00e9", "\u0001", "é"];
  const seen = new Set<boolean>();
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...pieces), { maxLength: 6 }),
      fc.constantFrom("%", '"%"', "[%]", "{%}"),
      (own, frame) => {
        const text = `{"a":${frame.replace("%", () => own.join(""))}}`;
        const accepted = Glance.of(Buffer.from(text)) !== null;
        seen.add(accepted);
        expect(accepted).toBe(parses(text));
      },
    ),
    { ...RUNS, numRuns: 10_000 },
  );
  expect(seen.size).toBe(2);
});

test.each([
  ['{"id":9007199254740993,"price":1.5}', "id", "9007199254740993"],
  ['{"order":{"ref" : 1.50}}', "order.ref", "1.50"],
  ['{"id":"a\\nb"}', "id", "a\nb"],
  ['{"buyer":{"id":7},"id":8,"id":9}', "id", "9"],
  ['{"id":true}', "id", null],
])("%s has %s as %s", (text, field, expected) => {
  expect(Glance.of(Buffer.from(text))?.textAt(field)).toBe(expected);
});
