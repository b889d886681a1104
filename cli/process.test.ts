import { expect, test } from "vitest";
import { sampleCheck } from "@/lib/store/recovery.fixture";
import { sampleRun } from "@/lib/store/snapshot.fixture";
import { exitCodeOf, exitCodeOfReview } from "./process";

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

test.each([
  [["clear", "clear"], 0],
  [["clear", "unknown"], 3],
  [["medium", "unknown"], 1],
  [["high", "clear"], 1],
] as const)("a review with checks that are %j exits with %i", (statuses, code) => {
  expect(exitCodeOfReview({ checks: statuses.map(sampleCheck) })).toBe(code);
});
