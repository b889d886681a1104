import fs from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { briefingOf } from "@/lib/incidents/briefing";
import { compareRuns } from "@/lib/incidents/compare";
import { periodOf } from "@/lib/incidents/periods";
import { runFrom } from "@/lib/incidents/runs.fixture";
import { timelineOf } from "@/lib/incidents/timeline";
import { InputError } from "@/lib/input/errors";
import type { Bundle } from "@/lib/model/bundle";
import { MIB } from "@/lib/model/bundle-limits";
import type { Snapshot } from "@/lib/model/run";
import { sampleSnapshot } from "@/lib/store/snapshot.fixture";
import { writePostMortem } from "./post-mortem";
import { readBundle } from "./read-bundle";

const AT = "2026-12-24T04:00:00.000Z";
const NOTE = {
  id: "n1",
  at: AT,
  kind: "note",
  author: "oncall",
  audience: "everyone",
  text: "é 订\uFEFF单\r\n",
} as const;
const BUNDLE: Bundle = {
  format: "rowtrace-bundle",
  formatVersion: 1,
  exportedAt: AT,
  subject: { kind: "incident", id: "i1" },
  incident: {
    title: "T",
    status: "open",
    owner: null,
    nextUpdateAt: null,
    createdAt: AT,
    updatedAt: AT,
    events: [NOTE],
  },
  runs: [{ status: "finished", repeats: null, snapshot: sampleSnapshot(runFrom("PLP", 3)) }],
};
const JSON_TEXT = JSON.stringify(BUNDLE, null, 2);
const RUN = "runs.0.snapshot.run";

function edited(original: object, path: string, value: unknown): Buffer {
  const copy = structuredClone(original) as Record<string, unknown>;
  const keys = path.split(".");
  const holder = keys.slice(0, -1).reduce((inner, key) => inner[key] as Record<string, unknown>, copy);
  holder[keys.at(-1) ?? ""] = value;
  return Buffer.from(JSON.stringify(copy));
}

test.each([
  ["a byte order mark and CRLF", Buffer.from(`\uFEFF${JSON_TEXT.replaceAll("\n", "\r\n")}\r\n`)],
  ["UTF-16, as PowerShell redirects it", Buffer.from(`\uFEFF${JSON_TEXT}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\uFEFF${JSON_TEXT}`, "utf16le").swap16()],
  ["gzip", gzipSync(JSON_TEXT)],
  ["a field that a later release added", edited(BUNDLE, `${RUN}.later`, 1)],
])("a bundle reads the same with %s", async (_form, bytes) => {
  expect(await readBundle(bytes, 1)).toEqual(BUNDLE);
});

test.each<[string, Uint8Array]>([
  ["is empty", Buffer.from(" \n")],
  ["JSON is damaged or cut short", Buffer.from(JSON_TEXT.slice(0, -9))],
  ["gzip file is damaged or cut short", gzipSync(JSON_TEXT).subarray(0, 90)],
  ["not text in UTF-8", Buffer.from(JSON_TEXT, "latin1")],
  ["UTF-16 with a byte order mark", Buffer.from("{}", "utf16le")],
  ["Unzip it", Buffer.from("PK\x03\x04")],
  ["which is a JSON file", Buffer.from("# Post-mortem")],
  ["JSON, but not a Rowtrace bundle", Buffer.from("null")],
  ["a run's result, not its bundle", Buffer.from(JSON.stringify(sampleSnapshot().run))],
  ["over 1 MiB of JSON. Use rowtrace import", Buffer.alloc(MIB + 1, " ")],
  ["over 1 MiB of JSON. Use rowtrace import", gzipSync(Buffer.alloc(MIB + 1, " "))],
  ["version 2; this one reads up to 1). Upgrade", Buffer.from('{"format":"rowtrace-bundle","formatVersion":2}')],
  ["version 3; this one reads up to 1). Upgrade", edited(BUNDLE, `${RUN}.schemaVersion`, 3)],
  ["nested too deeply", Buffer.from(JSON_TEXT.replace('"offsets"', `"a":${"[".repeat(1e5)}${"]".repeat(1e5)},$&`))],
])("a file is refused with: %s", async (message, bytes) => {
  await expect(readBundle(bytes, 1)).rejects.toThrow(message);
});

test.each<[string, unknown, string]>([
  [`${RUN}.timezone`, "Mars/Olympus", "runs[0].snapshot.run.timezone: this is not a time zone"],
  [`${RUN}.id`, "../a", "an id is"],
  [`${RUN}.pipeline`, "..", "a pipeline's name"],
  [`${RUN}.pipeline`, "\uD800", "a pipeline's name"],
  [`${RUN}.window.to`, "2020-01-01T00:00:00Z", "ends before it starts"],
  [`${RUN}.finishedAt`, "2026-02-30T00:00:00Z", "finishedAt"],
  [`${RUN}.outcome`, "all-accounted-for", "counted as missing"],
  [`${RUN}.accounting.lost`, 0, "do not sum"],
  [`${RUN}.recovery.recoverable`, 2, "more records are recoverable"],
  [`${RUN}.offsetMap.0.segments.1.lastOffset`, "0", "out of order"],
  [`${RUN}.offsetMap.0.segments.1.lastOffset`, "one", "lastOffset"],
  [`${RUN}.ranges.0.lastOffset`, "9".repeat(21), "too long"],
  [`${RUN}.stages.0.id`, "connector", "listed twice"],
  [`${RUN}.verdict.headline`, "a".repeat(2001), "over 2,000"],
  ["runs", [], "runs"],
  ["runs.1", BUNDLE.runs[0], "listed twice"],
  ["runs.0.repeats", "run3", "no earlier run"],
  ["runs.0.status", "running", "status"],
  ["incident", null, "not what the bundle holds"],
  ["incident.title", "a".repeat(201), "incident.title"],
  ["incident.events.1", NOTE, "listed twice"],
])("a bundle with a bad %s is refused (case %#)", async (path, value, message) => {
  await expect(readBundle(edited(BUNDLE, path, value), 1)).rejects.toThrow(message);
});

function pathsIn(value: unknown, path: string): string[] {
  if (typeof value !== "object" || value === null) return [path];
  const entries = Object.entries(value).slice(0, Array.isArray(value) ? 2 : Infinity);
  return [path, ...entries.flatMap(([key, inner]) => pathsIn(inner, `${path}.${key}`))];
}

test("whatever one change to a real run lets through can still be briefed, compared and written up", async () => {
  const file = fs.readFileSync(new URL("../store/released/0.1.0-recording.json.gz", import.meta.url));
  const whole = JSON.parse(gunzipSync(file).toString()) as Snapshot;
  const real = { ...whole, facts: null, run: { ...whole.run, evidence: whole.run.evidence.slice(0, 2) } };
  const values = [
    null,
    [],
    "",
    "0",
    "9".repeat(20),
    0,
    Number.MAX_SAFE_INTEGER,
    "0000-01-01T00:00:00Z",
    "9999-12-31T23:59:59Z",
  ];
  let accepted = 0;
  const change = fc.tuple(fc.constantFrom(...pathsIn(real.run, "run")), fc.constantFrom<unknown>(...values));
  for (const [path, value] of fc.sample(change, { seed: 1, numRuns: 600 })) {
    const read = await readBundle(edited(real, path, value), 1).catch((error: unknown) => {
      expect(error).toBeInstanceOf(InputError);
    });
    const [bundled] = read?.runs ?? [];
    if (bundled?.status !== "finished") continue;
    const { run } = bundled.snapshot;
    accepted += 1;
    for (const [baseline, latest] of [
      [run, real.run],
      [real.run, run],
    ] as const) {
      const written = writePostMortem({
        subject: { kind: "run", id: latest.id },
        briefing: briefingOf(periodOf([baseline], latest), undefined, new Date(AT)),
        chapters: [{ latest, baseline, comparison: compareRuns(baseline, latest) }],
        timeline: timelineOf([], [baseline, latest], []),
        writtenAt: AT,
      });
      expect(written, path).not.toMatch(/NaN|undefined/);
    }
  }
  expect(accepted).toBeGreaterThan(100);
});
