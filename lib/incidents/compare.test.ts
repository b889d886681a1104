import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CONNECTOR_CONFIG_TITLE, HIDDEN, type Evidence } from "@/lib/model/evidence";
import type { Journey } from "@/lib/model/journey";
import { compareRuns } from "./compare";
import { hour, runFrom } from "./runs.fixture";

const compare = (before: string, after: string) => compareRuns(runFrom(before, 3), runFrom(after, 4));

describe("records that were missing", () => {
  test.each([
    ["are all found", "PPLLLPP", "PPPPPPP", [3, 0, 0], "All 3 missing records are back."],
    ["are partly found", "PPLLLPP", "PPPLPPP", [2, 1, 0], "Of 3 missing records, 2 are back and 1 is still missing."],
    ["went to the dead letters", "PLP", "PDP", [0, 1, 0], "Of 1 missing record, 1 is still missing."],
    ["wait again after a rewind", "PLL", "PWW", [0, 2, 0], "Of 2 missing records, 2 are still missing."],
    ["were deleted by retention", "LLPP", "..PP", [0, 0, 2], "Of 2 missing records, 2 could not be decided."],
    ["cannot be looked up", "PLP", "???", [0, 0, 1], "Of 1 missing record, 1 could not be decided."],
    [
      "were removed, and only the logs confirm",
      "PRP",
      "ppp",
      [0, 0, 1],
      "Of 1 missing record, 1 could not be decided.",
    ],
    ["were removed, and are found", "PRP", "PPP", [1, 0, 0], "The missing record is back."],
    ["lie between markers", "P.L.L.P", "P.P.P.P", [2, 0, 0], "All 2 missing records are back."],
  ])("%s", (_name, before, after, counts, summary) => {
    const comparison = compare(before, after);
    expect([comparison.recovered, comparison.stillMissing, comparison.undecided]).toEqual(counts);
    expect(comparison.summary).toBe(summary);
  });

  test("a new loss does not hide behind a recovery of the same size", () => {
    expect(compare("LLPP", "PPRR")).toMatchObject({ recovered: 2, stillMissing: 0, newlyMissing: 2 });
  });

  test("a row that was found is not newly missing when only the logs say so", () => {
    expect(compare("PPP", "plp")).toMatchObject({
      newlyMissing: 0,
      summary: expect.stringContaining("Do not replay") as string,
    });
  });

  test("a filter that was added since recovers nothing", () => {
    const after = runFrom("PBP", 4);
    for (const segment of after.offsetMap[0]?.segments ?? []) segment.method = "kafka";
    expect(compareRuns(runFrom("PLP", 3), after)).toMatchObject({ recovered: 0, undecided: 1 });
  });

  test("each range says what became of it", () => {
    expect(compare("LLLLP", "..PLP").ranges.map(Object.values)).toEqual([
      [0, "0", "1", "lost", null, "undecided"],
      [0, "2", "2", "lost", "present", "recovered"],
      [0, "3", "3", "lost", "lost", "stillMissing"],
    ]);
  });

  test("never more are called recovered, or still missing, than really are", () => {
    const letter = fc.constantFrom("P", "L", "D", "?");
    const offset = fc.oneof(fc.constant([".", "."]), fc.tuple(letter, letter), fc.tuple(letter, letter));
    const property = fc.property(fc.array(offset, { maxLength: 30 }), fc.nat(5), (offsets, expired) => {
      const [before = "", after = ""] = [0, 1].map((side) => offsets.map((pair) => pair[side]).join(""));
      const later = ".".repeat(expired) + after.slice(expired);
      const truly = (now: RegExp) => offsets.filter(([was = ""], at) => /[LD]/.test(was) && now.test(later[at] ?? ""));
      const { recovered, stillMissing, undecided, missingBefore } = compare(before, later);
      expect(recovered).toBeLessThanOrEqual(truly(/P/).length);
      expect(stillMissing).toBeLessThanOrEqual(truly(/[LD]/).length);
      expect(recovered + stillMissing + undecided).toBe(missingBefore);
      if (!before.includes(".")) expect([recovered, stillMissing]).toEqual([truly(/P/).length, truly(/[LD]/).length]);
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });
});

describe("records that never reached Kafka", () => {
  const journey = (id: string, bucket: Journey["bucket"], rows = 0) => ({ id, bucket, rows }) as Journey;

  test("are back once their ids have rows", () => {
    const unsent = ["a", "b", "c", "d"].map((id) => journey(id, "neverProduced"));
    const before = runFrom("PP", 3, { journeys: unsent }, { neverProduced: 4 });
    const now = [journey("a", null, 1), journey("b", null), journey("c", "neverProduced"), journey("d", "unknown")];
    const after = runFrom("PP", 4, { journeys: now }, { neverProduced: 1, unknown: 1 });
    expect(compareRuns(before, after)).toMatchObject({ recovered: 1, stillMissing: 2, undecided: 1 });
  });

  test.each([
    ["does not ask upstream", runFrom("PP", 4), { recovered: 0, undecided: 3 }],
    ["counts as many", runFrom("PP", 4, {}, { neverProduced: 3 }), { recovered: 0, stillMissing: 3 }],
    ["finds them in the window", runFrom("PPPPP", 4), { recovered: 3, undecided: 0 }],
    ["has a wider window", runFrom("PPPPP", 4, { window: { from: hour(0), to: hour(3) } }), { recovered: 0 }],
  ])("with a count, where the later run %s", (_name, after, expected) => {
    expect(compareRuns(runFrom("PP", 3, {}, { neverProduced: 3 }), after)).toMatchObject(expected);
  });
});

test.each([
  ["are all found", { present: 10 }, "0", [7, 0, 0]],
  ["are partly found", { present: 6, lost: 3, unknown: 1 }, "0", [3, 3, 1]],
  ["are in messages that Kafka has partly deleted", { present: 5 }, "1", [0, 0, 7]],
])("rows of messages with several %s", (_name, counts, firstOffset, expected) => {
  const [before, after] = [runFrom("LL", 3, {}, { lost: 5, present: 3 }), runFrom("PP", 4)];
  Object.assign(before.offsetMap[0]?.segments[0] ?? {}, { records: 7, counts: { lost: 7, present: 3 } });
  Object.assign(after.offsetMap[0]?.segments[0] ?? {}, { firstOffset, counts });
  const { recovered, stillMissing, undecided } = compareRuns(before, after);
  expect([recovered, stillMissing, undecided]).toEqual(expected);
});

test("pending records that arrived are counted apart", () => {
  expect(compare("PWWW", "PPPW")).toMatchObject({ missingBefore: 0, caughtUp: 2 });
});

test("duplicates that were cleaned up do not hide new ones", () => {
  const withDuplicates = (at: number, index: number) => {
    const run = runFrom("PMP", at, {}, { duplicates: 2 });
    Object.assign(run.offsetMap[0]?.segments[index] ?? {}, { duplicates: 2 });
    return run;
  };
  expect(compareRuns(withDuplicates(3, 0), withDuplicates(4, 2)).newDuplicates).toBe(2);
  expect(compareRuns(withDuplicates(3, 0), withDuplicates(4, 0)).newDuplicates).toBe(0);
});

describe("the connector's config", () => {
  const withConfig = (at: number, config: Record<string, string>, error: string | null = null) => {
    const call = { source: "connect", title: CONNECTOR_CONFIG_TITLE, rows: Object.entries(config), error };
    return runFrom("P", at, { evidence: [call as Evidence] });
  };

  test("shows what was changed, added and taken out, and how much is hidden", () => {
    const before = withConfig(3, { name: "sink", password: HIDDEN, "errors.tolerance": "all", retryCount: "3" });
    const after = withConfig(4, { name: "sink", password: HIDDEN, "errors.tolerance": "none", exactlyOnce: "true" });
    expect(compareRuns(before, after).config).toEqual({
      hiddenKeys: 1,
      changes: [
        { key: "errors.tolerance", before: "all", after: "none" },
        { key: "exactlyOnce", before: null, after: "true" },
        { key: "retryCount", before: "3", after: null },
      ],
    });
  });

  test("is not compared where one run could not read it", () => {
    expect(compareRuns(withConfig(3, { name: "sink" }), withConfig(4, {}, "refused")).config).toBeNull();
  });
});
