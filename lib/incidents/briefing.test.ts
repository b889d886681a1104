import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Plan, PlanRecord } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import type { Finding, Stage } from "@/lib/model/stage";
import { formatShare } from "@/lib/wording/count";
import { briefingOf, byGravity } from "./briefing";
import { periodsOf } from "./periods";
import { hour, runFrom } from "./runs.fixture";
import { timelineOf } from "./timeline";

const IMPACT = { records: "orders", destination: "the warehouse", affects: ["Daily settlement report"] };

function brief(runs: Run[], now = 10) {
  const [lead] = periodsOf(runs)
    .map((period) => briefingOf(period, IMPACT, new Date(hour(now))))
    .sort(byGravity);
  if (!lead) throw new Error("There is no period.");
  return lead;
}

const ongoing = (answer: Plan["ongoing"]["answer"]): Partial<Run> => ({ plan: { ongoing: { answer } } as Plan });

function finding(rule: string, effect: Finding["effect"], changes: Partial<Finding> = {}): Partial<Run> {
  const texts = { summary: "PLANTED", detail: "PLANTED", nextStep: "PLANTED" };
  const findings = [{ rule, effect, certainty: "proven", when: "window", evidence: [], ...texts, ...changes }];
  const stage = {
    id: rule.split(".")[0],
    status: effect,
    headline: "PLANTED",
    note: "PLANTED",
    evidence: [],
    findings,
  };
  return { stages: [stage as Stage] };
}

describe("one run", () => {
  test("gives how many, what share, until when, why and what it affects", () => {
    expect(brief([runFrom("PPPPPLLLPPW", 3, ongoing("no"))])).toMatchObject({
      standing: "stopped",
      headline: "3 of 11 orders (27%) are missing from the warehouse.",
      figures: { total: 11, missing: 3, recoverable: 3, gone: 0, delayed: 1 },
      deadline: { at: hour(72), passed: false },
      causes: [{ certainty: "confirmed", text: "The loader skipped some records and carried on." }],
      affects: ["Daily settlement report"],
      asOf: hour(3.25),
    });
  });

  test.each([
    ["ongoing", runFrom("PL", 3, ongoing("yes")), "1 of 2 orders (50%) is missing"],
    ["missing", runFrom("PL?", 3, ongoing("unknown")), "At least 1 of 3 orders"],
    ["missing", runFrom("P??", 3, { outcome: "rows-missing" }), "How many is not yet known"],
    ["cannot-tell", runFrom("P?", 3), "not yet known whether 1 of 2 orders"],
    ["cannot-tell", runFrom("", 3, { outcome: "cannot-tell", accounting: null }), "whether any orders are missing"],
    ["cannot-tell", runFrom("", 3, finding("kafka.before-retention", "warning")), "may be missing"],
    ["delayed", runFrom("PWW", 3, { outcome: "delayed" }), "2 of 3 orders (67%) are delayed"],
    ["wrong", runFrom("PM", 3, {}, { duplicates: 2 }), "wrong day or time and there are 2 extra copies"],
    ["at-risk", runFrom("PP", 3, finding("connector.task-failed", "failing")), "No orders are missing"],
    ["clear", runFrom("PPW", 3), "3 of 3 accounted for"],
  ])("stands as %s", (standing, run, words) => {
    expect(brief([run])).toMatchObject({ standing, headline: expect.stringContaining(words) as string });
  });

  test("counts what never reached Kafka as gone", () => {
    const { figures } = brief([runFrom("PL", 3, {}, { neverProduced: 2 })]);
    expect(figures).toMatchObject({ missing: 3, recoverable: 1, gone: 2 });
  });

  test("says when the deadline has passed", () => {
    expect(brief([runFrom("PL", 3)], 73).deadline?.passed).toBe(true);
  });

  test.each([
    ["an inference", finding("connector.dropped", "failing", { certainty: "inferred" })],
    ["a fault that was seen only after the loss", finding("connector.task-failed", "failing", { when: "now" })],
  ])("only suspects %s", (_name, changes) => {
    expect(brief([runFrom("PL", 3, changes)]).causes.map(({ certainty }) => certainty)).toEqual(["suspected"]);
  });

  test.each(["insert.failed", "insert.unheard-of"])("repeats no word of a finding of %s", (rule) => {
    const verdict = { headline: "PLANTED", detail: "PLANTED", stage: null };
    const failing = brief([runFrom("PL", 3, { verdict, ...finding(rule, "failing") })]);
    const coverageGap = brief([runFrom("P?", 3, { verdict, ...finding(rule, "unknown") })]);
    expect([failing.causes.length, coverageGap.unchecked.length]).toEqual([1, 1]);
    expect(JSON.stringify([failing, coverageGap])).not.toContain("PLANTED");
  });
});

describe("several runs", () => {
  const loss = runFrom("PLLP", 3, ongoing("no"));

  test("a repair keeps the cause and drops the deadline", () => {
    expect(brief([loss, runFrom("PPPP", 4), runFrom("PPPP", 5)])).toMatchObject({
      standing: "repaired",
      headline: "The missing orders are back in the warehouse: 2 of 2 recovered.",
      causes: [{ certainty: "confirmed" }],
      deadline: null,
    });
  });

  test.each([
    ["a clean run of another hour", runFrom("PP", 4, { window: { from: hour(3), to: hour(4) } }), "stopped"],
    ["a clean run of part of the window", runFrom("P", 4, { window: { from: hour(1), to: hour(1.5) } }), "stopped"],
    ["a clean run of another pipeline", runFrom("PPPP", 4, { pipeline: "refunds" }), "stopped"],
    ["a run after retention took the records", runFrom("...P", 4), "unconfirmed"],
    ["a run that cannot tell of them", runFrom("P??P", 4), "unconfirmed"],
    ["a run that could read nothing", runFrom("????", 4), "stopped"],
    ["a rewind that has not been consumed yet", runFrom("PWWP", 4), "delayed"],
    ["a replay that made duplicates", runFrom("PPPP", 4, {}, { duplicates: 2 }), "wrong"],
  ])("%s is no repair", (_name, later, standing) => {
    expect(brief([loss, later]).standing).toBe(standing);
  });

  test("a run that decides nothing leaves the loss, and the repair, as they were", () => {
    const blanks = [runFrom("????", 6), runFrom("", 6, { outcome: "cannot-tell", accounting: null })];
    for (const blank of blanks) {
      expect(brief([loss, blank])).toMatchObject({ figures: { missing: 2, undecided: 0 }, deadline: { at: hour(72) } });
      expect(brief([loss, runFrom("PPPP", 4), blank])).toMatchObject({
        standing: "repaired",
        figures: { recovered: 2, undecided: 0 },
        asOf: hour(4.25),
        unchecked: expect.arrayContaining([expect.stringContaining("could read nothing")]) as string[],
      });
    }
  });

  const shifted = (picture: string, at: number, by: number) =>
    runFrom(picture, at, { window: { from: hour(1 + by), to: hour(2 + by) }, ...ongoing("no") });

  test("runs whose windows overlap count each record once, and any of them can show the repair", () => {
    const twice = [shifted("PLLP", 3, 0), shifted(".LLPP", 4, 0.1)];
    expect(brief(twice)).toMatchObject({ figures: { total: 5, missing: 2 }, otherPeriods: [] });
    expect(periodsOf(twice)).toHaveLength(1);
    expect(brief([...twice, shifted(".PPPPP", 5, 0.2)])).toMatchObject({
      standing: "repaired",
      figures: { total: 6, missing: 0, recovered: 2 },
    });
  });

  test("a partial repair leaves exactly the rest missing, with the run that saw it last", () => {
    const [period] = periodsOf([shifted("PLLL", 3, 0), shifted("..PPP", 4, 0.5), shifted(".....LP", 5, 4)]);
    expect(period?.stillMissing).toMatchObject([
      { firstOffset: "1", lastOffset: "1", records: 1, runId: "run3" },
      { firstOffset: "5", lastOffset: "5", records: 1, runId: "run5" },
    ]);
    expect(period?.comparison).toMatchObject({ missingBefore: 4, recovered: 2, stillMissing: 2, undecided: 0 });
  });

  describe("a second missing record of an id", () => {
    type Own = (id: number) => Partial<PlanRecord>;
    /** Its plan names the `most` first of its lost records, whose ids count from 0. */
    const lost = (picture: string, at: number, by: number, own: Own = () => ({}), most = Infinity): Run => {
      const all = [...picture.matchAll(/L/g)].map(({ index }, place) => {
        const record = { id: String(place), partition: 0, offset: String(index), eventTime: hour(1), ...own(place) };
        return { digest: Number(record.id), ...record };
      });
      const plan = { ongoing: { answer: "no" }, records: all.slice(0, most), recordsComplete: all.length <= most };
      return { ...shifted(picture, at, by), plan: plan as Plan };
    };
    const figuresOf = (...runs: Run[]) => brief(runs).figures;
    const first = lost("PLLP", 3, 0);
    const untimed: Own = () => ({ eventTime: undefined });

    test("is a failed replay if it has the same bytes, in whichever order the windows were run", () => {
      expect(figuresOf(first, lost("....LLP", 4, 1))).toMatchObject({ total: 5, missing: 2, undecided: 0 });
      expect(figuresOf(lost("....LLP", 3, 1), lost("PLLP", 4, 0))).toMatchObject({ missing: 2, undecided: 0 });
    });

    test("is missing in its own right if it has others, also once the first is back", () => {
      const update = lost("....LLP", 4, 1, (id) => ({ digest: 100 + id }));
      expect(figuresOf(first, update)).toMatchObject({ total: 7, missing: 4 });
      expect(figuresOf(first, update, shifted("PPPP", 5, 0))).toMatchObject({ missing: 2, recovered: 2 });
    });

    test("is undecided where the bytes are not known, unless its time differs", () => {
      const masked = (eventTime: string) => lost("....LLP", 4, 1, () => ({ digest: undefined, eventTime }));
      expect(figuresOf(first, masked(hour(1)))).toMatchObject({ missing: 2, undecided: 2 });
      expect(brief([first, masked(hour(1)), shifted("PPPP", 5, 0)]).standing).not.toBe("repaired");
      expect(figuresOf(first, masked(hour(2)))).toMatchObject({ missing: 4, undecided: 0 });
    });

    test("may be a late event, past what a plan names, but no more are than went unnamed", () => {
      const after = (picture: string, eventTime: string) =>
        figuresOf(
          lost("PLLP", 3, 0, undefined, 0),
          lost(picture, 4, 1, () => ({ eventTime })),
        );
      expect(after("....LLP", first.window.from)).toMatchObject({ missing: 2, undecided: 2 });
      expect(after("....LLP", first.window.to)).toMatchObject({ missing: 4, undecided: 0 });
      expect(after("....LLLLLP", first.window.from)).toMatchObject({ missing: 5, undecided: 2 });
    });

    test("is not counted twice where either plan is cut short", () => {
      const backwards: Own = (place) => ({ id: String(3 - place), eventTime: undefined });
      for (const [named, replayNamed] of [
        [4, 3],
        [3, 4],
        [3, 3],
      ])
        expect(
          figuresOf(lost("LLLLP", 3, 0, untimed, named), lost(".....LLLLP", 4, 1, backwards, replayNamed)),
        ).toMatchObject({ missing: 4 });
      const halves = [0, 2].map((from, half) =>
        lost(`${".".repeat(5 + 3 * half)}LLP`, 4 + half, 1 + half, (place) => ({
          ...untimed(0),
          id: String(from + place),
        })),
      );
      expect(figuresOf(lost("LLLLP", 3, 0, untimed, 2), ...halves)).toMatchObject({ missing: 4, undecided: 2 });
    });
  });

  test("the same offsets of a recreated topic are no repair", () => {
    const of = (run: Run, topicId: string): Run => ({
      ...run,
      offsetMap: run.offsetMap.map((map) => ({ ...map, topicId })),
    });
    expect(brief([of(loss, "old"), of(runFrom("PPPP", 4), "new")]).figures).toMatchObject({ missing: 2, recovered: 0 });
  });

  test("every record has the state that the latest run to decide it gave it", () => {
    const picture = fc
      .tuple(fc.nat(6), fc.stringMatching(/^[PLD?]{1,8}$/))
      .map(([from, text]) => ".".repeat(from) + text);
    const property = fc.property(fc.array(picture, { minLength: 1, maxLength: 5 }), (pictures) => {
      const words = Array.from({ length: 14 }, (_, offset) => pictures.map((one) => one[offset] ?? ".").join(""));
      const count = (pattern: RegExp): number => words.filter((said) => pattern.test(said)).length;
      expect(brief(pictures.map((one, at) => runFrom(one, at))).figures).toMatchObject({
        total: count(/[^.]/),
        missing: count(/[LD][.?]*$/),
        recovered: count(/[LD].*P[.?]*$/),
        undecided: count(/^[.?]*\?[.?]*$/),
      });
    });
    fc.assert(property, { seed: 13, numRuns: 300 });
  });

  test("a repair that was shown stays shown when Kafka has deleted the records", () => {
    expect(brief([loss, runFrom("PPPP", 4), runFrom("...P", 5)]).standing).toBe("repaired");
  });

  test("a run that cannot see the replay does not undo the repair", () => {
    const [repair, coverageGap] = [runFrom("PPPP", 4), runFrom("pllp", 5)];
    expect(brief([loss, repair, coverageGap]).standing).toBe("repaired");
    expect(brief([loss, runFrom("PPLP", 4), coverageGap]).figures).toMatchObject({ missing: 1 });
  });

  test.each([
    ["only the logs confirm them", "ppp", "unconfirmed"],
    ["Kafka has deleted them", "..P", "unconfirmed"],
    ["they are found in place", "PPP", "clear"],
    ["they are still misplaced", "MPP", "wrong"],
  ])("rows that were misplaced, where %s", (_name, later, standing) => {
    expect(brief([runFrom("MMP", 3), runFrom(later, 4)]).standing).toBe(standing);
  });

  test("records that never arrived stay in the count when a later run does not ask upstream", () => {
    const first = runFrom("PLLP", 3, finding("upstream.short", "failing"), { neverProduced: 2 });
    const { headline, figures, causes } = brief([first, runFrom("PLLP", 4)]);
    expect([headline, figures?.undecided, causes.length]).toEqual([expect.stringContaining("4 of 6"), 0, 2]);
  });

  test("a repair says what can still go wrong", () => {
    const repair = runFrom("PPPP", 4, finding("connector.no-dead-letter-topic", "warning"));
    expect(brief([loss, repair])).toMatchObject({ standing: "repaired", risks: [expect.stringContaining("skip")] });
  });

  test("a loss after a repair counts again", () => {
    expect(brief([loss, runFrom("PPPP", 4), runFrom("RPPP", 5), runFrom(".PPP", 6)]).standing).toBe("unconfirmed");
  });

  test("the timeline has the first loss, the detection, each run, the notes and the repair", () => {
    const records = [{ partition: 0, offset: "1", timestamp: hour(1.5), id: null, key: null, value: null }];
    const runs = [runFrom("????", 2), { ...loss, records }, runFrom("PPLP", 4), runFrom("PPPP", 5)];
    const note = { id: "n", at: hour(3.5), kind: "note", author: "oncall", audience: "everyone", text: "" } as const;
    expect(timelineOf([], [...runs.slice(0, 2), ...runs.slice(3)], [note]).map(({ kind, at }) => [kind, at])).toEqual([
      ["first-loss", hour(1.5)],
      ["run", hour(2.25)],
      ["detection", hour(3.25)],
      ["note", hour(3.5)],
      ["run", hour(5.25)],
      ["repair", hour(5.25)],
    ]);
    expect(timelineOf([], runs.slice(0, 3), []).map(({ kind }) => kind)).not.toContain("repair");
  });
});

test.each([
  [151, 48_210, "0.3%"],
  [1, 1_000_000, "under 0.01%"],
  [999_999, 1_000_000, "over 99%"],
  [5, 5, "100%"],
  [1, 80, "1.3%"],
])("%i of %i is %s", (part, whole, share) => {
  expect(formatShare(part, whole)).toBe(share);
});
