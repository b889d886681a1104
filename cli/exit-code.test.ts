import { expect, test } from "vitest";
import { sampleRun } from "@/lib/store/snapshot.fixture";
import { exitCodeOf } from "./exit-code";

test.each([
  ["all-accounted-for", "ok", 0],
  ["all-accounted-for", "warning", 0],
  ["all-accounted-for", "failing", 1],
  ["rows-missing", "ok", 1],
  ["delayed", "ok", 1],
  ["rows-wrong", "ok", 1],
  ["cannot-tell", "failing", 3],
] as const)("%s with a stage that is %s exits with %i", (outcome, status, code) => {
  const stages = sampleRun().stages.map((stage) => ({ ...stage, status }));
  expect(exitCodeOf({ outcome, stages })).toBe(code);
});
