import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeText } from "@/lib/input/text";
import { scratchFolder } from "@/test/support/scratch-folder";
import { lineOf, parseSavedRecords, type SavedRecord } from "./saved-records";
import { sendScript } from "./send-script";

const RECORD: SavedRecord = {
  log: "orders",
  partition: 2,
  offset: 5n,
  headers: [],
  key: null,
  value: Buffer.from('{"a":"é"}'),
};

/** The real kcat's endings depend on timing, so a stand-in repeats what kcat 1.7.1 printed. */
function sendWith(says: string, code: number) {
  const cwd = scratchFolder();
  fs.writeFileSync(path.join(cwd, "kcat"), `#!/bin/sh\necho '${says}' >&2; exit ${code}\n`, { mode: 0o755 });
  fs.writeFileSync(
    path.join(cwd, "send.sh"),
    sendScript([{ to: { brokers: "b:1", topic: "orders" }, records: [RECORD] }]),
  );
  const env = { ...process.env, PATH: [cwd, process.env.PATH].join(path.delimiter) };
  const { status, stderr } = spawnSync("sh", ["send.sh"], { cwd, env, encoding: "utf8" });
  return { status, said: stderr.split("\n")[0], left: fs.readdirSync(cwd) };
}

test.for([
  ["a refused record", "% Delivery failed for message: Broker: Topic authorization failed", 1],
  ["a fatal error", "% FATAL CLIENT ERROR: Broker: Cluster authorization failed: terminating", 0],
  ["Ctrl-C", "%4|TERMINATE| Producer terminating with 3 messages (3 bytes) still in queue or transit", 0],
] as const)("after %s, the script fails, says why and cannot be run again", ([, says, code]) => {
  expect(sendWith(says, code)).toEqual({ status: 1, said: says, left: ["kcat"] });
});

test("the script succeeds though one broker was away", () => {
  expect(sendWith("% ERROR: Local: Broker transport failure", 0)).toEqual({ status: 0, said: "", left: ["kcat"] });
});

test("any record comes out of its file as it went in, however an editor saved that", () => {
  const texts = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("", "json:1", "base64:AA==", "a\r", "\uFEFF", "\uFFFD"),
  );
  const bytes = fc.option(
    fc.oneof(
      texts.map((text) => Buffer.from(text)),
      fc.uint8Array().map((array) => Buffer.from(array)),
    ),
  );
  const content = fc.record({
    key: bytes,
    value: bytes,
    headers: fc.array(fc.tuple(fc.string(), bytes), { maxLength: 3 }),
  });
  const property = fc.property(content, fc.constantFrom("utf8", "utf16le"), (own, encoding) => {
    const file = Buffer.from(`\uFEFF${lineOf({ ...RECORD, ...own }).replace(/\n$/, "\r\n\r\n")}`, encoding);
    expect(parseSavedRecords(decodeText(file) ?? "")).toEqual([{ ...RECORD, ...own }]);
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});

test("a line that was broken in mending is refused by its number", () => {
  expect(() => parseSavedRecords(lineOf(RECORD).replace('"a"', '\n"a"'))).toThrow(/^Line 2 is not a saved record/);
});

test("a column that was added after the value is refused, and empty ones are passed over", () => {
  expect(() => parseSavedRecords(lineOf(RECORD).replace("\n", "\tmended\n"))).toThrow("no other tab");
  expect(parseSavedRecords(lineOf(RECORD).replace("\n", "\t\t\n"))).toEqual([RECORD]);
});
