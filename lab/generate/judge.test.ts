import { describe, expect, it } from "vitest";
import { accountingOf, rangesOf, type Bucket, type Fate } from "../harness/truth";
import { judge, type Judgement } from "./judge";
import { formatTotals } from "./summary";

/** One partition's records, with a marker's offset after each. */
const fatesOf = (buckets: Bucket[]): Fate[] =>
  buckets.map((bucket, index) => ({
    record: { partition: 0, id: String(index), offset: BigInt(2 * index), timestampMs: 0, eventTimeMs: 0 },
    bucket,
    rows: bucket === "present" ? ["19700101"] : [],
  }));

function judged(truth: Bucket[], said: Bucket[], outcome: string, { open = false, counts = {} } = {}): Judgement {
  const fates = fatesOf(said);
  const answer = { outcome, accounting: { ...accountingOf(fates), ...counts }, ranges: rangesOf("orders", fates) };
  return judge("orders", fatesOf(truth), () => open, answer);
}

describe("judge", () => {
  it("finds nothing wrong with the truth", () => {
    const truth: Bucket[] = ["present", "lost", "lost", "byDesign", "removed", "pending"];
    expect(judged(truth, truth, "rows-missing")).toEqual({
      misses: [],
      exact: true,
      unknown: 0,
      falseGreen: false,
      falseLoss: false,
    });
  });

  it.each<[string, Bucket[], Bucket[], string]>([
    ["a green outcome over a loss", ["lost"], ["byDesign"], "all-accounted-for"],
    ["a green outcome over a delay", ["pending"], ["pending"], "all-accounted-for"],
    ["a lost record counted present, beside one that is found", ["lost", "lost"], ["lost", "present"], "rows-missing"],
    ["a removed record counted present", ["lost", "removed"], ["lost", "present"], "rows-missing"],
  ])("counts a false green for %s", (_, truth, said, outcome) => {
    expect(judged(truth, said, outcome)).toMatchObject({ falseGreen: true, falseLoss: false, exact: false });
  });

  it("counts a false green for duplicates that go unseen", () => {
    const twice = fatesOf(["present"]).map((fate) => ({ ...fate, rows: [...fate.rows, ...fate.rows] }));
    const answer = { outcome: "all-accounted-for", accounting: accountingOf(fatesOf(["present"])), ranges: [] };
    expect(judge("orders", twice, () => false, answer)).toMatchObject({ falseGreen: true, exact: false });
  });

  it.each<[Bucket, Bucket]>([
    ["present", "lost"],
    ["pending", "deadLettered"],
    ["byDesign", "removed"],
  ])("counts a false loss where %s is called %s", (real, said) => {
    expect(judged([real], [said], "rows-missing")).toMatchObject({ falseGreen: false, falseLoss: true, exact: false });
  });

  it("counts a false loss that is in the counts and in no range", () => {
    const counts = { present: 0, lost: 1 };
    expect(judged(["present"], ["present"], "rows-missing", { counts }).falseLoss).toBe(true);
  });

  it("counts both where the counts match and the offsets do not", () => {
    expect(judged(["lost", "present"], ["present", "lost"], "rows-missing")).toMatchObject({
      falseGreen: true,
      falseLoss: true,
    });
  });

  it("allows unknown only where the evidence leaves a record open, and never a wrong bucket", () => {
    expect(judged(["removed"], ["unknown"], "cannot-tell", { open: true })).toMatchObject({ misses: [], exact: false });
    expect(judged(["removed"], ["unknown"], "cannot-tell").misses).toContain("removed: expected 1, got 0");
    expect(judged(["removed"], ["lost"], "rows-missing", { open: true }).misses).toContain("lost: expected 0, got 1");
  });

  it("takes output without an accounting for a miss", () => {
    expect(
      judge("orders", [], () => true, { outcome: "cannot-tell", accounting: null, ranges: [] }).misses,
    ).toHaveLength(1);
  });
});

it("carries false greens, false losses and histories that were not built into the totals", () => {
  const history = (seed: number, judgement: Judgement) => ({
    seed,
    ingredients: [],
    records: 1,
    runs: [{ ...judgement, way: "identity", outputFile: "" }],
  });
  const totals = formatTotals(
    [
      history(1, judged(["lost"], ["lost"], "rows-missing")),
      history(2, judged(["lost"], ["present"], "all-accounted-for")),
      history(3, judged(["present"], ["lost"], "rows-missing")),
      { seed: 4, ingredients: [], records: 0, runs: [], error: "The rewind did not take." },
    ],
    0,
  );
  expect(totals).toMatch(/^FALSE GREENS +1\nFALSE LOSSES +1$/m);
  expect(totals).toMatch(/--seeds 2,3,4\n1 passed, 3 failed$/);
});
