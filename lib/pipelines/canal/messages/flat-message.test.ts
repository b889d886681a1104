import fc from "fast-check";
import { expect, it } from "vitest";
import { decodeMessage } from "./flat-message";

const SEEDED = { seed: 330, numRuns: 300 };
const bytes = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
const head = { database: "school", table: "works", pkNames: ["id"], isDdl: false, es: 1000, ts: 1001 };
const name = fc.oneof(fc.string(), fc.constantFrom("__proto__", "constructor", "a.b"));
const row = fc.dictionary(name, fc.option(fc.string({ unit: "grapheme" })));
const message = fc
  .tuple(fc.constantFrom("INSERT", "UPDATE", "DELETE", "update"), fc.array(fc.tuple(row, row), { maxLength: 5 }))
  .map(([type, rows]) => ({ ...head, type, data: rows.map(([data]) => data), old: rows.map(([, old]) => old) }));

it("gives back every row of a message, in order, with its own old values", () => {
  const property = fc.property(message, (sent) => {
    const operation = sent.type.toLowerCase();
    const rows = sent.data.map((data, index) => {
      const old = operation === "update" ? sent.old[index] : {};
      return { operation, data: new Map(Object.entries(data)), old: new Map(Object.entries(old ?? {})) };
    });
    expect(decodeMessage(bytes(sent))).toEqual({
      wipe: null,
      database: "school",
      table: "works",
      pkNames: ["id"],
      stamp: [1000, 1001],
      rows,
    });
  });
  fc.assert(property, SEEDED);
});

it("takes no part of a message for a whole one", () => {
  const property = fc.property(message, fc.nat(), (sent, cut) => {
    const whole = bytes(sent);
    expect(decodeMessage(whole.subarray(0, cut % whole.length))).toBe("not-flat");
  });
  fc.assert(property, SEEDED);
});

it("refuses other bytes and other JSON", () => {
  const other = fc.oneof(
    fc.uint8Array().map((own) => Buffer.from(own)),
    fc.jsonValue().map(bytes),
  );
  fc.assert(
    fc.property(other, (value) => typeof decodeMessage(value) === "string"),
    SEEDED,
  );
});

it("never throws, whatever a field holds", () => {
  const field = fc.constantFrom(...Object.keys(head), "type", "data", "old");
  const property = fc.property(message, field, fc.jsonValue(), (sent, key, value) => {
    expect(() => decodeMessage(bytes({ ...sent, [key]: value }))).not.toThrow();
  });
  fc.assert(property, SEEDED);
});

it.each<[string, Buffer, unknown]>([
  ["DDL", bytes({ ...head, isDdl: true, type: "TRUNCATE", data: null }), { rows: [] }],
  ["a statement", bytes({ ...head, type: "QUERY", data: null }), { rows: [] }],
  [
    "a number too large for a double",
    Buffer.from('{"table":"t","type":"INSERT","data":[{"id":9007199254740993}]}'),
    { rows: [{ data: new Map([["id", "9007199254740993"]]) }] },
  ],
])("reads %s", (_name, value, expected) => {
  expect(decodeMessage(value)).toMatchObject(expected as object);
});

it.each<[string, Buffer, string]>([
  ["canal's binary format", Buffer.of(0x10, 0x01, 0x18, 0x07, 0x2a), "packet"],
  ["another program's event", bytes({ type: "click" }), "not-flat"],
  ["Maxwell's format", bytes({ table: "t", type: "insert", data: { id: 1 } }), "not-flat"],
  ["an update with no old values", bytes({ ...head, type: "UPDATE", data: [{ id: "1" }], old: null }), "not-flat"],
  ["rows of an unknown kind", bytes({ ...head, type: "INIT", data: [{ id: "1" }] }), "not-flat"],
])("does not read %s", (_name, value, expected) => {
  expect(decodeMessage(value)).toBe(expected);
});
