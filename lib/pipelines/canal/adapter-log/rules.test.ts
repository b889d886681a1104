import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Recorder } from "@/lib/core/evidence/recorder";
import { Mask } from "@/lib/core/masking/mask";
import { assess } from "@/lib/core/stage";
import { caseOf } from "@/lib/investigation/diagnose";
import { DEFAULT_LIMITS } from "@/lib/model/pipeline";
import type { Stage } from "@/lib/model/stage";
import { worldOf, type Batch } from "@/lib/pipelines/clickhouse/classify/history.fixture";
import { collectAdapterLog } from "./collect";
import { INCIDENT, Lines, read, refusal, works } from "./log.fixture";
import { adapterLogRules } from "./rules";

const recorderWith = (mask: Mask | null = null): Recorder =>
  new Recorder(new AbortController().signal, DEFAULT_LIMITS, mask);

/** The rules ask only whether the window has losses, so any history that has them will do. */
async function stageFor(
  story: Batch["story"],
  log: string | Uint8Array | null,
  recorder = recorderWith(),
): Promise<Stage> {
  const { scope, facts } = worldOf({ partitions: [[{ story, size: 3 }]] });
  if (log !== null) facts.adapterLog = await collectAdapterLog({ recorder }, await read(log));
  const describeStage = () => ({ headline: "", note: "" });
  return assess(
    { id: "consumer", rules: adapterLogRules, readings: () => [], describe: describeStage },
    caseOf(scope, facts),
  );
}

const textOf = ({ findings }: Stage): string => JSON.stringify(findings);
const twoBatches = (hour: string): string => works.lostBatch(`${hour}:10:00`) + works.lostBatch(`${hour}:20:00`);
const around = (text: string): string => works.start("06:00:00") + text + works.start("12:00:00");
const all = (effect: string) => ({ failures: effect, acknowledged: effect, "growing-bulk": effect, read: "info" });
const packed = gzipSync(around(works.message("09:00:00")));

test.each<[string, Batch["story"], string | Uint8Array | null, Record<string, string>]>([
  ["no log", "unsent", null, {}],
  ["a quiet log", "unsent", around(works.message("09:00:00")), { read: "info" }],
  ["failures in a window with losses", "unsent", INCIDENT, all("failing")],
  ["failures in a whole window", "written", INCIDENT, all("warning")],
  ["old failures and a whole window", "written", around(twoBatches("07")), all("info")],
  ["old failures and losses", "unsent", around(twoBatches("07")), all("info")],
  ["later failures and a whole window", "written", around(twoBatches("11")), all("info")],
  ["later failures and losses", "unsent", around(twoBatches("11")), all("warning")],
  ["only the acknowledgements", "unsent", around(works.givesUp("09:10:00")), { acknowledged: "failing", read: "info" }],
  [
    "a failed load and losses",
    "unsent",
    around(works.start("07:00:00", "failed")),
    { "not-loaded": "failing", read: "info" },
  ],
  [
    "a failed load and a whole window",
    "written",
    around(works.start("07:00:00", "failed")),
    { "not-loaded": "info", read: "info" },
  ],
  ["another time's log and losses", "unsent", works.start("06:00:00"), { read: "warning" }],
  ["another time's log and a whole window", "written", works.start("06:00:00"), { read: "info" }],
  ["a gzip that is cut off", "unsent", packed.subarray(0, -4), { read: "warning" }],
])("%s", async (_, story, log, effects) => {
  const { findings } = await stageFor(story, log);
  const found = findings.map(({ rule, effect }) => [rule.replace("consumer.log-", ""), effect]);
  expect(Object.fromEntries(found)).toEqual(effects);
});

test("the findings say which field, since when, how many, and in which zone", async () => {
  const said = textOf(await stageFor("unsent", INCIDENT));
  expect(said).toContain("4 failed writes in the window, with a mapping error on `studentJson`");
  expect(said).toContain("6 times since 24 Dec 00:10:00 UTC");
  expect(said).toContain("acknowledged 3 batches that had failed, in the window");
  expect(said).toContain("By 24 Dec 01:30:00 UTC it had reached 1,000 actions");
  expect(said).toContain("were read as Asia/Shanghai");
});

test.each([
  [works.start("06:00:00"), "does not cover the window"],
  [works.message("09:30:00"), "starts after the window's first message"],
  [new Lines("users").message("09:00:00"), "never names this pipeline"],
  [around(works.poll("09:00:00", "ERROR", "Retry fail, turn switch off and abort")), "switched the destination off"],
])("says what it should of %#", async (log, words) => {
  expect(textOf(await stageFor("unsent", log))).toContain(words);
});

describe("what is stored", () => {
  async function stored(recorder: Recorder, reason: string): Promise<string> {
    const log =
      works.lostBatch("09:10:00", refusal("mapper_parsing_exception", reason)) + works.failsFull("09:20:00", "{a=ROW}");
    const fact = await collectAdapterLog({ recorder }, await read(works.message("09:00:00", { a: "ROW" }) + log));
    return JSON.stringify([fact, recorder.evidence]);
  }

  test("has no rows and no secrets, not even the start of one where a line is cut", async () => {
    for (const padding of [0, 290, 485]) {
      const recorder = recorderWith();
      recorder.redactor.learn("PLANTED-and-rather-long");
      const text = await stored(recorder, `${"x".repeat(padding)} PLANTED-and-rather-long password=PLANTED`);
      expect(text).toContain("mapper_parsing_exception");
      expect(text).not.toMatch(/PLANT|ROW/);
    }
  });

  test("has only an error's type and field where fields are masked", async () => {
    const recorder = recorderWith(new Mask([{ from: "value", field: "student", column: null }]));
    const text = await stored(recorder, "failed to parse field [student.PLANTED]. Preview of field's value: 'PLANTED'");
    expect(text).toContain("Failed with mapper_parsing_exception on student");
    expect(text).not.toMatch(/PLANTED|ROW/);
  });
});
