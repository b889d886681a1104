import fc from "fast-check";
import protobuf from "protobufjs";
import { expect, it } from "vitest";
import { frameOf } from "./framing";
import { decimalOf, instantOf } from "./logical-types";
import { messageIndexesOf } from "./protobuf";

const SEEDED = { seed: 6, numRuns: 300 };
const bytes = fc.uint8Array({ maxLength: 40 }).map((array) => Buffer.from(array));
const zigzag = (numbers: number[]): Buffer =>
  Buffer.from(numbers.reduce((writer, number) => writer.sint32(number), protobuf.Writer.create()).finish());

it("a frame gives back its id and its payload, with the id in front or in a header", () => {
  const property = fc.property(fc.integer({ min: 1, max: 2 ** 31 - 1 }), bytes, (schemaId, payload) => {
    const prefix = Buffer.from(schemaId.toString(16).padStart(10, "0"), "hex");
    expect(frameOf(Buffer.concat([prefix, payload]))).toEqual({ schemaId, payload });
    expect(frameOf(payload, prefix)).toEqual({ schemaId, payload });
    expect(frameOf(prefix.subarray(0, schemaId % 5))).toBeNull();
  });
  fc.assert(property, SEEDED);
});

it("text is never taken for a frame", () => {
  fc.assert(
    fc.property(fc.oneof(fc.json(), fc.string({ unit: "grapheme" })), (text) => frameOf(Buffer.from(text)) === null),
    SEEDED,
  );
});

it("message indexes give back their path, and are refused where they are cut short or negative", () => {
  const property = fc.property(fc.array(fc.nat(), { minLength: 1 }), bytes, fc.nat(), (indexes, message, cut) => {
    const written = zigzag([indexes.length, ...indexes]);
    expect(messageIndexesOf(Buffer.concat([written, message]))).toEqual({ indexes, message });
    expect(messageIndexesOf(Buffer.concat([zigzag([0]), message]))).toEqual({ indexes: [0], message });
    expect(() => messageIndexesOf(written.subarray(0, cut % written.length))).toThrow();
    expect(() => messageIndexesOf(zigzag([indexes.length + 1, ...indexes, -1]))).toThrow();
  });
  fc.assert(property, SEEDED);
});

it("a decimal keeps every digit", () => {
  const property = fc.property(fc.bigInt(-(2n ** 127n), 2n ** 127n - 1n), fc.nat(40), (unscaled, scale) => {
    const written = Buffer.from(BigInt.asUintN(128, unscaled).toString(16).padStart(32, "0"), "hex");
    const [whole = "", fraction = ""] = decimalOf(written, scale).text.split(".");
    expect(BigInt(whole + fraction.padEnd(scale, "0"))).toBe(unscaled);
    expect(fraction).not.toMatch(/0$/);
  });
  fc.assert(property, SEEDED);
});

it("an instant is the same in any unit, before 1970 too", () => {
  const property = fc.property(fc.integer({ min: -1e13, max: 1e13 }), fc.nat(999), (ms, micros) => {
    expect(instantOf(BigInt(ms), 3).text).toBe(new Date(ms).toISOString());
    expect(Date.parse(instantOf(BigInt(ms) * 1000n + BigInt(micros), 6).text)).toBe(ms);
  });
  fc.assert(property, SEEDED);
});
