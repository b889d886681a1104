import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { shellCommand } from "@/lib/wording/shell";
import { scratchFolder } from "@/test/support/scratch-folder";
import { sendOnce } from "./commands";

const FILE = "it's a $(file).txt";

/** The real kcat's endings depend on timing, so a stand-in repeats what kcat 1.7.1 printed. */
function sendWith(says: string, code: number): { status: number | null; stderr: string; left: string[] } {
  const cwd = scratchFolder();
  fs.writeFileSync(path.join(cwd, FILE), "key\tvalue\n");
  const kcat = shellCommand("sh", "-c", 'echo "$0" >&2; exit "$1"', says, code);
  const { status, stderr } = spawnSync("sh", ["-c", sendOnce(kcat, FILE)], { cwd, encoding: "utf8" });
  return { status, stderr, left: fs.readdirSync(cwd).filter((name) => !name.endsWith(".log")) };
}

test.for([
  ["a refused record", "% Delivery failed for message: Broker: Topic authorization failed", 1],
  ["a fatal error", "% FATAL CLIENT ERROR: Broker: Cluster authorization failed: terminating", 0],
  ["Ctrl-C", "%4|TERMINATE| Producer terminating with 3 messages (3 bytes) still in queue or transit", 0],
] as const)("after %s, the line fails, says why and keeps the file", ([, says, code]) => {
  expect(sendWith(says, code)).toEqual({ status: 1, stderr: `${says}\n`, left: [FILE] });
});

test("a file is marked as sent though one broker was away", () => {
  const says = "% ERROR: Local: Broker transport failure: Connection refused";
  expect(sendWith(says, 0)).toEqual({ status: 0, stderr: "", left: [`${FILE}.sent`] });
});
