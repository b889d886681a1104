// @module-tag long
import { beforeAll, expect, test } from "vitest";
import { orders, type Pipeline, type TimeWindow } from "@/lab";
import { Bench } from "./support/bench";
import { countsOf, evidenceTitled, findingsOf, runOn, statusesOf } from "./support/run";

const bench = new Bench({ oneNode: true });
let subject: { pipeline: Pipeline; window: TimeWindow };
let sent: string[];
let unsent: string[];

beforeAll(async () => {
  const pipeline = await bench.pipeline("upstream");
  const all = orders(18);
  // Ids are consecutive, so each of these lies between two that were sent.
  const isSent = (_: unknown, index: number): boolean => index !== 4 && index !== 11;
  sent = all.filter(isSent).map(({ id }) => id);
  unsent = all.map(({ id }) => id).filter((id) => !sent.includes(id));
  const window = await pipeline.window(async () => {
    await pipeline.deliver(all.filter(isSent));
  });
  subject = { pipeline, window };
});

test("with no claim the stage is skipped, not clear", async () => {
  const run = await runOn(subject);
  expect(statusesOf(run).upstream).toBe("skipped");
  expect(run.outcome).toBe("all-accounted-for");
});

test("a count that the topic meets is clear", async () => {
  const run = await runOn(subject, { claim: { count: 16 } });
  expect(statusesOf(run).upstream).toBe("ok");
  expect(run.outcome).toBe("all-accounted-for");
  expect(countsOf(run)).toEqual({ total: 16, present: 16 });
});

test("a count that the topic falls short of infers the difference", async () => {
  const run = await runOn(subject, { claim: { count: 21 } });
  expect(run).toMatchObject({ outcome: "rows-missing", verdict: { stage: "upstream" } });
  expect(countsOf(run)).toEqual({ total: 21, present: 16, neverProduced: 5 });
  expect(findingsOf(run, "upstream")).toMatchObject([{ rule: "upstream.short", certainty: "inferred" }]);
});

test("ids that are all in the topic are clear", async () => {
  const run = await runOn(subject, { claim: { ids: sent.join("\n") } });
  expect(statusesOf(run).upstream).toBe("ok");
  expect(run.outcome).toBe("all-accounted-for");
  expect(countsOf(run)).toEqual({ total: 16, present: 16 });
});

test.each([
  ["lines", (ids: string[]) => ids.join("\n")],
  ["bare JSON numbers", (ids: string[]) => `[${ids.join()}]`],
])("ids given as %s that were never produced are named to the last digit", async (_form, write) => {
  // As doubles they could not be told from ids that were sent.
  expect(sent.map(Number)).toEqual(expect.arrayContaining(unsent.map(Number)));

  const run = await runOn(subject, { claim: { ids: write([...sent, ...unsent]) } });

  expect(run).toMatchObject({ outcome: "rows-missing", verdict: { stage: "upstream" } });
  expect(countsOf(run)).toEqual({ total: 18, present: 16, neverProduced: 2 });
  expect(findingsOf(run, "upstream")).toMatchObject([{ rule: "upstream.short", certainty: "proven" }]);
  expect(evidenceTitled(run, "Ids not in the window").rows).toEqual(unsent.map((id) => [id, "never produced"]));
});

test("an id that was produced just before the window is not called never produced", async () => {
  const earlier = subject.pipeline.produced.slice(0, 1).map(({ id }) => id);
  const run = await runOn(subject, { claim: { ids: [...sent, ...earlier].join("\n") } });
  expect(countsOf(run)).toEqual({ total: 16, present: 16 });
  expect(findingsOf(run, "upstream")).toMatchObject([{ rule: "upstream.outside-window" }]);
});
