import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";

// The scripts are plain JavaScript so that they run before any install. They are tested the same way, in bare Node.
const inNode = (code: string) => ["--input-type=module", "-e", code];
const moduleUrl = (name: string) => JSON.stringify(new URL(name, import.meta.url).href);

function call(file: string, name: string, ...args: unknown[]): unknown {
  const code = `console.log(JSON.stringify((await import(${moduleUrl(file)})).${name}(...${JSON.stringify(args)})))`;
  return JSON.parse(execFileSync(process.execPath, inNode(code), { encoding: "utf8" }));
}

test("an install is needed only when a locked package is missing or at another version", () => {
  const locked = { "": { version: "0.1.0" }, a: { version: "1" }, darwin: { version: "1", optional: true } };
  const installs = [{ a: { version: "1" } }, { a: { version: "0" } }, {}, null];
  expect(installs.map((each) => call("install.js", "isInstalled", locked, each))).toEqual([true, false, false, false]);
});

test("a fingerprint follows sources and ignores tests", () => {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-build-"));
  onTestFinished(() => {
    fs.rmSync(root, { recursive: true });
  });
  const after = (file: string, content: string) => {
    fs.writeFileSync(path.join(root, file), content);
    return call("fingerprint.js", "fingerprint", root, [".", "absent"]);
  };
  const first = after("a.ts", "1");
  expect(after("a.test.ts", "1")).toBe(first);
  expect(after("a.ts", "2")).not.toBe(first);
});

test("only the packages whose programs are missing are installed", () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-programs-"));
  onTestFinished(() => {
    fs.rmSync(folder, { recursive: true });
  });
  for (const name of ["curl", "openssl", "psql", "mysql"]) fs.writeFileSync(path.join(folder, name), "");
  expect(call("test-tools.js", "missingPackages", [folder])).toEqual(["kcat", "postgresql", "mariadb-server-core"]);
});

test("a recorded run loses the machine's folders and name", () => {
  const machine = { folders: ["/home/kim", "/home/kim/rowtrace"], hostname: "box.local" };
  const value = { box: ["box.local:9000 read /home/kim/rowtrace/a", "inbox", 1, null] };
  expect(call("scrub.js", "scrub", value, machine)).toEqual({
    "lab-host": ["lab-host:9000 read /lab/a", "inbox", 1, null],
  });
});

test.each(["SIGINT", "SIGTERM"] as const)(
  "%s stops the command under way, and the clean-up still runs",
  async (signal) => {
    const code = `
    const { main, run } = await import(${moduleUrl("commands.js")});
    await main(async () => {
      try {
        await run(process.execPath, ["-e", "console.error('started'); setInterval(() => {}, 1000)"]);
        console.log("went on");
      } finally {
        await run(process.execPath, ["-p", "'cleaned up'"], { cleanUp: true });
      }
    });`;
    const script = spawn(process.execPath, inNode(code));
    const ended = Promise.all([text(script.stdout), once(script, "exit")]);
    await once(script.stderr, "data");
    script.kill(signal);
    expect(await ended).toEqual(["cleaned up\n", [130, null]]);
  },
);
