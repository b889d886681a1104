import Big from "big.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { totalOf } from "@/lib/core/decimal";
import { sumOf } from "@/lib/model/grouping";
import { gap, observed } from "@/lib/model/observed";
import { CAUSES, type CauseKind, type TopicFigures } from "@/lib/model/reconciliation";
import { reconciliationOf } from "./reconcile";

const ASKED = { table: "t2", time: "ts", where: [], sum: "amount", alsoFilledBy: [] };
const figures = fc.record({
  count: fc.integer({ min: -50, max: 50 }),
  sum: fc.bigInt(-(10n ** 20n), 10n ** 20n).map((cents) => new Big(String(cents)).div(100).toFixed()),
});
const causes = fc.array(
  fc.tuple(fc.constantFrom("t1", "t2"), fc.constantFrom(...(Object.keys(CAUSES) as CauseKind[])), figures),
);
const hop = (name: string, own: { count: number; sum: string }) => ({ name, ...own, note: "", evidence: [] });

test("the causes add up to the difference, to the cent, whatever the topics' records explain", () => {
  const topics = fc.array(fc.tuple(figures, causes), { minLength: 1, maxLength: 3 });
  const property = fc.property(topics, figures, figures, (all, middle, last) => {
    const parts = all.map(([own, found]): TopicFigures => ({
      hops: [hop("topic", own), hop("t1", middle), hop("t2", last)],
      causes: found.map(([at, kind, change]) => ({ at, kind, detail: "", records: 1, evidence: [], ...change })),
    }));
    const result = reconciliationOf(
      ASKED,
      parts.map((part) => observed(part, [])),
    );

    const sent = totalOf(all.map(([{ sum }]) => sum));
    expect(totalOf(result.causes.map(({ sum }) => sum ?? "0")).toFixed()).toBe(new Big(last.sum).minus(sent).toFixed());
    expect(sumOf(result.causes, ({ count }) => count ?? 0)).toBe(last.count - sumOf(all, ([{ count }]) => count));
    expect(result.answer === "differs").toBe(result.causes.some(({ kind }) => CAUSES[kind][0] === "fault"));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("one topic that could not be read leaves the number unknown, though the other's matches the table", () => {
  const same = { count: 2, sum: "30" };
  const read = observed<TopicFigures>({ hops: [hop("topic", same), hop("t2", same)], causes: [] }, []);

  expect(reconciliationOf(ASKED, [read]).answer).toBe("agrees");
  expect(reconciliationOf(ASKED, [read, gap("Kafka is away.", "")])).toMatchObject({
    answer: "unknown",
    hops: [{ sum: null }, same],
  });
});
