import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseConfig } from "@/lib/config/load";
import { readBundle } from "@/lib/exports/read-bundle";
import { INCIDENT, read } from "@/lib/pipelines/canal/adapter-log/log.fixture";
import { sampleSnapshot } from "@/lib/store/snapshot.fixture";
import { InputError } from "./errors";
import { parseIds } from "./ids/parse-ids";
import { limitPassedBy } from "./json-size";
import { parseOffsets } from "./offsets";
import { parseWindow } from "./window";

const IDENTITY = [{ from: "value" as const, field: "id", column: "id" }];

test.each([
  ["letters", () => "a".repeat(100_000), "over 1024 characters"],
  ["one endless line", () => "a".repeat(30_000_000), "over 5 million characters"],
  ["a line of short cells", () => "1,".repeat(15_000_000), "2.5 million values"],
  ["a line of too many ids", () => "1,".repeat(400_000), "more than 100,000 ids"],
  ["a line of too many ids with spaces between", () => "1 ".repeat(400_000), "more than 100,000 ids"],
  ["an SQL list of too many ids", () => `(${"1,".repeat(400_000)}1)`, "more than 100,000 ids"],
  ["brackets", () => "(".repeat(1_000_000), "over 1024 characters"],
  ["carriage returns", () => "\ra".repeat(15_000_000), "2.5 million values"],
  ["rows of uneven length", () => `a;b${"\n1".repeat(350_000)}`, "more than 100,000 ids"],
  ["empty lines", () => "\n".repeat(1_000_000), "more than 100,000 ids"],
  ["a long JSON list", () => `[${"1,".repeat(1_000_000)}1]`, "more than 100,000 ids"],
  ["nested JSON lists", () => "[".repeat(1_000_000), "nested too deeply"],
])("ids that are %s are refused before they are taken apart", (_, text, refusal) => {
  expect(() => parseIds(text(), IDENTITY)).toThrow(refusal);
});

test.each(["[", "- ", "{a: ", "? ", "a: ", "[\n"])("a config of %j over and over is refused unparsed", (opening) => {
  expect(() => parseConfig(opening.repeat(100_000), "rowtrace.yaml", {})).toThrow("This nests too much.");
});

test("a small gzip of millions of objects is refused unparsed", async () => {
  await expect(readBundle(gzipSync(`[${"{},".repeat(10_000_000)}{}]`), 128)).rejects.toThrow(
    /too long a list|more values/,
  );
});

test("JSON passes a limit on its depth or its lists only if it has that much", () => {
  const childrenOf = (value: unknown): unknown[] | null =>
    typeof value === "object" && value ? Object.values(value) : null;
  const depthOf = (value: unknown): number =>
    Math.max(
      0,
      ...(childrenOf(value)
        ?.concat(null)
        .map((own) => 1 + depthOf(own)) ?? []),
    );
  const itemsOf = (value: unknown): number =>
    Math.max(childrenOf(value)?.length ?? 0, ...(childrenOf(value) ?? []).map(itemsOf));
  const property = fc.property(fc.json(), fc.integer({ min: 1, max: 4 }), (json, most) => {
    const none = { values: Infinity, items: Infinity, depth: Infinity };
    expect(limitPassedBy(json, { ...none, depth: most }) !== null).toBe(depthOf(JSON.parse(json)) > most);
    expect(limitPassedBy(json, { ...none, items: most }) !== null).toBe(itemsOf(JSON.parse(json)) > most);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a bundle of a million wrong runs is refused at the first", async () => {
  const text = `{"format":"rowtrace-bundle","formatVersion":1,"runs":[${"{},".repeat(1_000_000)}{}]}`;
  await expect(readBundle(Buffer.from(text), 128)).rejects.toThrow("damaged or was edited");
});

/** A good input with pieces of it cut out, or repeated as a pattern's worst case would have them. */
const mangled = (good: string): fc.Arbitrary<string> =>
  fc
    .array(fc.tuple(fc.nat(good.length), fc.nat(12), fc.constantFrom(0, 2, 400)), { maxLength: 4 })
    .map((edits) =>
      edits.reduce(
        (text, [at, size, times]) =>
          text.slice(0, at) + text.slice(at, at + size).repeat(times) + text.slice(at + size),
        good,
      ),
    );
const NOW = new Date("2026-12-24T12:00:00Z");

test.each<[string, string, (text: string) => unknown]>([
  ["ids", 'id,name\n"1",a\n2.0,"b, c"\n[3]', (text) => parseIds(text, IDENTITY)],
  ["time", "2026-12-24 01:00:00.5 +08:00", (from) => parseWindow({ from, to: "now" }, "Europe/Berlin", NOW)],
  ["duration", "1d 12h 30m", (last) => parseWindow({ last }, "UTC", NOW)],
  ["offsets", "0:5-7, 2:40-52", parseOffsets],
  ["bundle", JSON.stringify(sampleSnapshot()), (text) => readBundle(Buffer.from(text), 128)],
  ["adapter's log", INCIDENT, read],
])("a mangled %s is read, or refused with a reason", async (_, good, parse) => {
  const property = fc.asyncProperty(mangled(good), async (text) => {
    await Promise.resolve(text)
      .then(parse)
      .catch((error: unknown) => {
        expect(error).toBeInstanceOf(InputError);
      });
  });
  await fc.assert(property, { seed: 6, numRuns: 150 });
});
