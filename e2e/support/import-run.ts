import fs from "node:fs";
import path from "node:path";
import { expect } from "@playwright/test";
import type { Run } from "@/lib/model/run";
import { sampleBundle, sampleSnapshot } from "@/lib/store/snapshot.fixture";
import type { Rowtrace } from "./rowtrace";

/** Older than every other run, so that no list of another test starts with it. */
const LONG_AGO = "2020-01-01T00:00:00.000Z";

export async function importRun(rowtrace: Rowtrace, run: Run): Promise<void> {
  const file = path.join(rowtrace.folder, `${run.id}.json`);
  const bundle = sampleBundle({ ...sampleSnapshot(), run: { ...run, startedAt: LONG_AGO } });
  fs.writeFileSync(file, JSON.stringify(bundle));
  expect((await rowtrace.command("import", file)).exitCode).toBe(0);
}
