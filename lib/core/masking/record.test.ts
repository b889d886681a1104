import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { MaskedField } from "@/lib/model/pipeline";
import { recordMasker } from "./record";

const SEEDED = { seed: 4, numRuns: 300 };
const SECRET = "Zq7marker";

const field = (path: string): MaskedField => ({ from: "value", field: path, column: null });
const FIELDS = [field("email"), field("card.number")];

const masked = (value: string | null, key: string | null = null, fields = FIELDS) =>
  recordMasker(fields)({
    key: key === null ? null : Buffer.from(key),
    value: value === null ? null : Buffer.from(value),
  });

/** A JSON string with any of its characters written as escapes. */
const spelled = (text: string): fc.Arbitrary<string> =>
  fc.array(fc.boolean(), { minLength: text.length, maxLength: text.length }).map((escaped) => {
    const escape = (letter: string, at: number): string =>
      escaped[at] ? `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}` : letter;
    return `"${text.replace(/./g, escape)}"`;
  });

const space = fc.constantFrom("", " ", "\n\t");
const bystander = fc.tuple(fc.constantFrom("a", "b", "x.y", "}", '"'), fc.jsonValue({ maxDepth: 2 }));
const bystanders = fc
  .array(bystander, { maxLength: 3 })
  .map((pairs) => pairs.map(([name, value]) => `${JSON.stringify(name)}:${JSON.stringify(value)}`));

/** An object with the secret at `path`: among other fields, maybe twice, inside lists or as JSON text. */
function holding([name, ...rest]: string[]): fc.Arbitrary<string> {
  if (name === undefined) {
    const plain = spelled(SECRET);
    return fc.oneof(
      plain,
      plain.map((text) => `{${text}:[1,${text}]}`),
    );
  }
  const inner = holding(rest);
  const wrapped = fc.oneof(
    inner,
    inner.map((text) => `[[${text}],null,${text}]`),
    inner.map((text) => JSON.stringify(text)),
  );
  const member = fc
    .tuple(spelled(name), space, wrapped)
    .map(([key, gap, value]) => `${gap}${key}${gap}:${gap}${value}`);
  return fc
    .tuple(bystanders, fc.array(member, { minLength: 1, maxLength: 2 }), bystanders)
    .map((members) => `{${members.flat().join(",")}}`);
}

const record = fc
  .constantFrom(["email"], ["EMAIL"], ["card", "number"], ["card.number"], ["payload", "card", "number"])
  .chain(holding);

const unescaped = (text: string | null): string =>
  (text ?? "").replace(/\\+u([\da-f]{4})/g, (_all, hex: string) => String.fromCharCode(parseInt(hex, 16)));

describe("a masked value", () => {
  test("is gone from the value and from a key that repeats it, however the JSON is written", () => {
    fc.assert(
      fc.property(
        record,
        fc.constantFrom(SECRET, `"${SECRET}"`, `eu:${SECRET}`, `{"user":"${SECRET}"}`),
        (text, key) => {
          expect(unescaped(text)).toContain(SECRET);
          const shown = masked(text, key);
          expect(unescaped(shown.value) + unescaped(shown.key)).not.toContain(SECRET);
          expect(JSON.parse(shown.value ?? "")).toBeTypeOf("object");
        },
      ),
      SEEDED,
    );
  });

  test("takes the whole record with it wherever that is cut off", () => {
    fc.assert(
      fc.property(record, fc.nat(), (text, cut) => {
        expect(masked(text.slice(0, cut % text.length), "k")).toEqual({ key: "[masked]", value: "[masked]" });
      }),
      SEEDED,
    );
  });

  test("leaves every other character as it was", () => {
    fc.assert(
      fc.property(bystanders, fc.bigInt({ min: 2n ** 60n, max: 2n ** 128n }), space, (others, id, gap) => {
        const around = (email: string): string =>
          `{${[`"id":${gap}${id}`, `"email":${email}`, ...others, '"n":1.10e3'].join(",")}}`;
        expect(masked(around(`"${SECRET}"`), String(id))).toEqual({ key: String(id), value: around('"[masked]"') });
      }),
      SEEDED,
    );
  });

  test.each([
    ['{"card":{"number":4111111111111111,"brand":"visa"}}', '{"card":{"number":"[masked]","brand":"visa"}}'],
    ['{"card":"4111 1111"}', '{"card":"[masked]"}'],
    ['{"card":null,"number":7}', '{"card":null,"number":7}'],
    ['{"email.home":"a@b"}', '{"email.home":"[masked]"}'],
    ['{"email":"a@b.example","note":"Ask A@B.example"}', '{"email":"[masked]","note":"[masked]"}'],
    [String.raw`{"raw":"{\"email\":\"a@b\"}"}`, '{"raw":"[masked]"}'],
    ['["a@b",1]', "[masked]"],
    ['"a@b"', "[masked]"],
    ["\0\0\0\0\x07a@b", "[masked]"],
    [`{"a":${"[".repeat(5000)}${"]".repeat(5000)}}`, "[masked]"],
  ])("case %#", (value, shown) => {
    expect(masked(value).value).toBe(shown);
  });
});

describe("a key", () => {
  test("is withheld where there is no value to compare it with, or a short masked value is a part of it", () => {
    expect(masked(null, "a@b")).toEqual({ key: "[masked]", value: null });
    expect(masked('{"card":{"number":123}}', "eu:123").key).toBe("[masked]");
    expect(masked('{"card":{"number":123}}', "51234").key).toBe("51234");
  });

  test("can be masked whole, or by a field, and then its copies in the value go too", () => {
    const value = `{"who":"${SECRET}","n":1}`;
    const rest = '{"who":"[masked]","n":1}';
    const ofKey = (path: string | null): MaskedField[] => [{ from: "key", field: path, column: null }];
    expect(masked(value, `"${SECRET}"`, ofKey(null))).toEqual({ key: "[masked]", value: rest });
    expect(masked(value, `{"user":"${SECRET}","shop":2}`, ofKey("user"))).toEqual({
      key: '{"user":"[masked]","shop":2}',
      value: rest,
    });
    expect(masked(value, "not JSON", ofKey("user")).key).toBe("[masked]");
  });
});
