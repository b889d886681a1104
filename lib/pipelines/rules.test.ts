import { expect, test } from "vitest";
import { groupBy } from "@/lib/model/grouping";
import { RULES } from ".";

test("rules that share an id tell managers the same, since a stored finding has only the id", () => {
  const shared = [...groupBy(RULES, ({ id }) => id)].filter(([, same]) => same.length > 1);
  expect(shared.map(([id]) => id)).toContain("consumer.dropped");
  for (const [, same] of shared) {
    expect(new Set(same.map(({ cause, risk, caveat }) => JSON.stringify([cause, risk, caveat]))).size).toBe(1);
  }
});

test("a rule is behind only rules that exist", () => {
  const known = RULES.flatMap(({ id, explains }) => [id, explains]);
  expect(known).toEqual(expect.arrayContaining(RULES.flatMap(({ behind = [] }) => behind)));
});

// A check that is made by a function hides its text. `answerTo` holds those to the same, in each row that fails a stage.
test("every rule that can fail its stage has a sentence for managers", () => {
  const failing = RULES.filter((rule) => rule.check.toString().includes('"failing"'));
  expect(failing.map(({ id }) => id)).toContain("kafka.log-cut");
  expect(failing.filter(({ cause }) => !cause).map(({ id }) => id)).toEqual([]);
});
