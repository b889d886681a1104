import { describe, expect, it } from "vitest";
import type { Expectation } from "../harness/expectation";
import { compare } from "./compare";

const accounting = {
  ...{ total: 11, present: 8, pending: 0, deadLettered: 0, misplaced: 0, byDesign: 0 },
  ...{ removed: 0, lost: 3, neverProduced: 0, unknown: 0, duplicates: 0 },
};
const range = { topic: "orders", partition: 2, firstOffset: "5", lastOffset: "7", bucket: "lost" } as const;

const expected: Expectation = {
  exitCode: 1,
  outcome: "rows-missing",
  accounting,
  ranges: [range],
  blamed: "connector",
  stages: { upstream: "skipped" },
  findings: [{ stage: "connector", rule: "connector.dropped", phrases: ["replay", /5–7/] }],
  recoverableUntil: "2026-01-04T00:00:00.000Z",
};

const finding = { rule: "connector.dropped", summary: "Offsets 5–7 were dropped.", nextStep: "Replay them." };
const upstream = { id: "upstream", status: "skipped", findings: [] };
const connector = { id: "connector", status: "failing", findings: [finding] };
const rightAnswer = {
  schemaVersion: 1,
  outcome: "rows-missing",
  accounting,
  ranges: [range],
  stages: [upstream, connector],
  recovery: { until: "2026-01-04T00:00:00Z" },
};
const withFinding = (change: object): object => ({
  stages: [upstream, { ...connector, findings: [{ ...finding, ...change }] }],
});

describe("compare", () => {
  it("passes the right answer", () => {
    expect(compare(expected, 1, rightAnswer)).toEqual([]);
  });

  it("catches a wrong exit code", () => {
    expect(compare(expected, 0, rightAnswer)).toEqual(["exit code: expected 1, got 0"]);
  });

  it("allows Kafka the note of its one replica, and no other finding", () => {
    const oneReplica = { rule: "kafka.weak-durability", summary: "The topic has one replica" };
    const answer = (...findings: object[]): string[] =>
      compare({ ...expected, stages: { kafka: "only-one-replica" } }, 1, {
        ...rightAnswer,
        stages: [{ id: "kafka", status: "ok", findings }, connector],
      });
    expect(answer(oneReplica)).toEqual([]);
    expect(answer(oneReplica, { rule: "kafka.went-quiet", summary: "Quiet" })).toHaveLength(1);
    expect(answer()).toHaveLength(1);
  });

  it("allows no promise of recovery for records that Kafka has deleted", () => {
    const gone = { ...expected, recoverableUntil: null, unrecoverable: 3 };
    const answer = (recovery: object): string[] => compare(gone, 1, { ...rightAnswer, recovery });
    expect(answer({ recoverable: 0, unrecoverable: 3, until: null })).toEqual([]);
    expect(answer({ recoverable: 3, unrecoverable: 0, until: "2026-01-04T00:00:00Z" })).toHaveLength(3);
  });

  it.each<[string, object]>([
    ["outcome", { outcome: "cannot-tell" }],
    ["duplicates", { accounting: { ...accounting, duplicates: 1 } }],
    ["total", { accounting: null }],
    ["ranges", { ranges: [{ ...range, lastOffset: "8" }] }],
    ["ranges", { ranges: [range, { ...range, partition: 3 }] }],
    ["output ranges.0.firstOffset", { ranges: [{ ...range, firstOffset: 5 }] }],
    ["stage upstream", { stages: [{ ...upstream, status: "ok" }, connector] }],
    ["first failing stage", { stages: [upstream, { id: "kafka", status: "failing", findings: [] }, connector] }],
    ["expected the finding connector.dropped", withFinding({ rule: "connector.paused" })],
    ['never says "replay"', withFinding({ nextStep: null })],
    ["never says /5–7/", withFinding({ summary: "Dropped." })],
    ["recovery.until", { recovery: null }],
    ["recovery.until", { recovery: { until: "2026-01-08T00:00:00Z" } }],
  ])("reports %s", (complaint, change) => {
    expect(compare(expected, 1, { ...rightAnswer, ...change })).toContainEqual(expect.stringContaining(complaint));
  });
});
