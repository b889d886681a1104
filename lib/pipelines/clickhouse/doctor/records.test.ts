import { expect, test } from "vitest";
import type { Judgement } from "@/lib/core/doctor/findings";
import type { FieldMapping } from "@/lib/model/pipeline";
import { judgeEventTime, judgeIdentity, type Sampled } from "./records";

const ID: FieldMapping = { from: "value", field: "id", column: "id" };
const HOUR_MS = 3_600_000;
const row = (eventMs = 0) => [{ partitionId: "all", eventMs, count: 1 }];
const sample = (change: (index: number) => Partial<Sampled> = () => ({})): Sampled[] =>
  Array.from({ length: 40 }, (_, index) => ({
    id: String(index),
    eventMs: 0,
    digest: index,
    passed: true,
    rows: row(),
    ...change(index),
  }));
const outcome = ({ faults = [], untried }: Judgement): string =>
  faults.map(({ severity, cause, fix }) => `${severity}: ${cause} ${fix}`).join("\n") || (untried ? "not tried" : "ok");

test.each<[string, Sampled[], RegExp]>([
  ["fits", sample(), /^ok$/],
  ["is in no record", sample(() => ({ id: null })), /^problem: In 40 of 40/],
  ["is missing from one", sample((index) => (index ? {} : { id: null })), /^warning: In 1 of 40/],
  ["repeats often", sample((index) => ({ id: String(index % 4) })), /^problem: `id` is not unique: 36 of 40/],
  ["repeats once", sample((index) => ({ id: String(index % 39) })), /^warning: `id` is not unique: 1 of 40/],
  [
    "repeats only in a record that was sent twice",
    sample((index) => ({ id: String(index % 39), digest: index % 39 })),
    /^ok$/,
  ],
  ["finds no row", sample(() => ({ rows: [] })), /^problem: t has no row for any of 40/],
  ["misses one row", sample((index) => (index ? {} : { rows: [] })), /^warning: t has no row for 1 of 40/],
  ["has not been consumed", sample(() => ({ rows: [], passed: false })), /^not tried$/],
  ["could not be looked up", sample(() => ({ rows: null })), /^not tried$/],
])("an identity that %s", (_name, records, expected) => {
  expect(outcome(judgeIdentity(records, [ID], "t", false))).toMatch(expected);
});

test("ids may repeat where the table keeps one version of each", () => {
  expect(
    outcome(
      judgeIdentity(
        sample((index) => ({ id: String(index % 4) })),
        [ID],
        "t",
        true,
      ),
    ),
  ).toBe("ok");
});

test.each<[string, Sampled[], RegExp]>([
  ["agrees", sample(), /^ok$/],
  ["is no time", sample(() => ({ eventMs: null })), /^problem: In 40 of 40.*not a time/],
  ["is off by a zone", sample(() => ({ rows: row(8 * HOUR_MS) })), /^problem: .*8 hours.*`timezone`/],
  ["is another time", sample((index) => ({ rows: row(5000 + index) })), /^problem: .*Check that `eventTime`/],
  ["is off in one row", sample((index) => (index ? {} : { rows: row(5000) })), /^warning: In 1 of 40/],
  ["has no row to compare with", sample(() => ({ rows: null })), /^not tried$/],
])("an event time that %s", (_name, records, expected) => {
  expect(outcome(judgeEventTime(records, ID, "t", { sameTime: (a, b) => a === b }))).toMatch(expected);
});
