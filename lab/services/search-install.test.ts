import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { ELASTICSEARCH } from "./search-engines";
import { distributionOf } from "./search-install";

const NAME = `elasticsearch-${ELASTICSEARCH.version}`;
let tools: string;
let cache: string;

beforeEach(() => {
  tools = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-install-"));
  cache = path.join(tools, "cache");
  // The whole PATH, so that the real Maven is not found.
  vi.stubEnv("PATH", tools);
  return () => {
    fs.rmSync(tools, { recursive: true });
  };
});

/** A Maven that unpacks one folder and then does `ending`. */
function mavenThat(ending: string): void {
  const unpack = `for word; do case $word in -DoutputDirectory=*) /bin/mkdir -p "\${word#*=}/${NAME}/lib";; esac; done`;
  fs.writeFileSync(path.join(tools, "mvn"), `#!/bin/sh\n${unpack}\n${ending}\n`, { mode: 0o755 });
}

test("with no Maven, it says so", async () => {
  await expect(distributionOf(ELASTICSEARCH, cache)).rejects.toThrow("mvn is not on the PATH");
});

test("a download that breaks off is shown and leaves nothing behind", async () => {
  mavenThat("echo connection reset; exit 1");
  await expect(distributionOf(ELASTICSEARCH, cache)).rejects.toThrow(/fetch Elasticsearch[^]*connection reset/);
  expect(fs.readdirSync(cache)).toEqual([]);
});

test("what a killed install left is thrown away, and a whole one is fetched only once", async () => {
  fs.mkdirSync(path.join(cache, `${NAME}.partial`, NAME, "half"), { recursive: true });
  mavenThat("exit 0");
  expect(fs.readdirSync(await distributionOf(ELASTICSEARCH, cache))).toEqual(["lib"]);
  mavenThat("exit 1");
  expect(await distributionOf(ELASTICSEARCH, cache)).toBe(path.join(cache, NAME));
  expect(fs.readdirSync(cache)).toEqual([NAME]);
});
