import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openSearchHome } from "./opensearch-install";

/** A folder that is the whole PATH, so that no real installer is found. */
function emptyPath(): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-install-"));
  vi.stubEnv("PATH", folder);
  vi.stubEnv("LAB_OPENSEARCH_HOME", "");
  onTestFinished(() => {
    vi.unstubAllEnvs();
    fs.rmSync(folder, { recursive: true });
  });
  return folder;
}

test("with no installer, it says how to get one", async () => {
  await expect(openSearchHome(path.join(emptyPath(), "cache"))).rejects.toThrow(
    /Get micromamba[^]*LAB_OPENSEARCH_HOME/,
  );
});

test("the installer that is there is used, and its failure is shown and leaves nothing behind", async () => {
  const folder = emptyPath();
  fs.writeFileSync(path.join(folder, "conda"), '#!/bin/sh\necho "no network for $*" >&2\nexit 1\n', { mode: 0o755 });
  await expect(openSearchHome(path.join(folder, "cache"))).rejects.toThrow(
    /^conda could not[^]*no network.*conda-forge/,
  );
  expect(fs.readdirSync(folder)).toEqual(["conda"]);
});

test("LAB_OPENSEARCH_HOME is used if it holds a distribution", async () => {
  const folder = emptyPath();
  vi.stubEnv("LAB_OPENSEARCH_HOME", folder);
  await expect(openSearchHome()).rejects.toThrow(/holds no OpenSearch/);
  for (const part of ["lib", "modules/transport-netty4"]) fs.mkdirSync(path.join(folder, part), { recursive: true });
  expect(await openSearchHome()).toBe(folder);
});
