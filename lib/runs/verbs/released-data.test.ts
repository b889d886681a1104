import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { createShare, openLink } from "@/lib/access/verbs/grants";
import { exportFile, exportIncidentFile } from "@/lib/exports/verbs/export-file";
import { importBundle } from "@/lib/exports/verbs/import-bundle";
import { openIncident } from "@/lib/incidents/verbs/change";
import { getIncidentBriefing } from "@/lib/incidents/verbs/read";
import { NOT_READ } from "@/lib/model/observed";
import type { Snapshot } from "@/lib/model/run";
import { closeContext, openContext, type ServiceContext } from "@/lib/service/context";
import { newRoom } from "@/lib/service/context.fixture";
import { getRun } from "@/lib/service/find";
import { STORE_FILE } from "@/lib/store/sqlite";
import { released } from "@/lib/store/store.fixture";
import { listRuns } from "./list-runs";

// Release 0.1.0 wrote these two files against the lab. Never make them again with a later build. The store holds a run
// with ids, a run without, and a cancelled one. The recording is the first one's snapshot alone.
const RECORDING = released("0.1.0-recording.json.gz");
const SNAPSHOT = JSON.parse(gunzipSync(RECORDING).toString()) as Snapshot;
const { id } = SNAPSHOT.run;
const MIGRATED = {
  ...SNAPSHOT,
  scope: { ...(SNAPSHOT.scope as object), destination: "table" },
  facts: { ...(SNAPSHOT.facts as object), lineage: NOT_READ, logHistory: NOT_READ },
};

async function releasedStore(): Promise<ServiceContext> {
  const dataDir = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-released-"));
  fs.writeFileSync(path.join(dataDir, STORE_FILE), gunzipSync(released("0.1.0.db.gz")));
  const ctx = await openContext({ dataDir });
  onTestFinished(async () => {
    await closeContext(ctx);
    fs.rmSync(dataDir, { recursive: true });
  });
  return ctx;
}

async function releasedRecording(): Promise<ServiceContext> {
  const ctx = await newRoom();
  expect(await importBundle(ctx, RECORDING)).toMatchObject({ subject: { kind: "run", id }, runsAdded: 1 });
  return ctx;
}

describe.each([
  ["store", releasedStore],
  ["recording", releasedRecording],
])("the %s of release 0.1.0", (_name, open) => {
  test("opens whole", async () => {
    const ctx = await open();
    expect(await getRun(ctx, id)).toHaveProperty("run", SNAPSHOT.run);
    expect(await ctx.store.runs.snapshot(id)).toEqual(MIGRATED);
    expect((await exportFile(ctx, id, "journeys.csv")).text.trim().split("\n")).toHaveLength(13);
  });

  test("can be put in an incident, shared, and exported to another installation", async () => {
    const ctx = await open();
    const incident = await openIncident(ctx, { runs: [id] });
    const share = await createShare(ctx, { kind: "incident", id: incident.id }, { audience: "manager" });
    expect(await getIncidentBriefing(await openLink(ctx, share.path.slice("/s/".length)), incident.id)).toMatchObject({
      headline: "4 of 12 records (33%) are missing from the database.",
      figures: { recoverable: 3, gone: 1 },
    });
    expect((await exportIncidentFile(ctx, incident.id, "postmortem.md")).text).toContain("| lost | 3 |");

    const elsewhere = await newRoom();
    await importBundle(elsewhere, Buffer.from((await exportIncidentFile(ctx, incident.id, "bundle.json")).text));
    expect(await elsewhere.store.runs.snapshot(id)).toEqual(MIGRATED);
  });
});

test("the store of release 0.1.0 keeps every run, and the ids that one was given", async () => {
  const ctx = await releasedStore();
  expect(await listRuns(ctx, {})).toMatchObject([
    { status: "cancelled", timezone: "Asia/Shanghai", recorded: false },
    { status: "finished", result: { accounting: { total: 11, lost: 3 } } },
    { status: "finished", id },
  ]);
  expect(await ctx.store.runs.claim(id)).toHaveProperty("ids.length", 12);
});

test("the runs of release 0.1.0 are of no known cluster", async () => {
  const { runs } = (await releasedStore()).store;
  const samples = [];
  for await (const ofRun of runs.samples(SNAPSHOT.run.pipeline, 9)) samples.push(...ofRun.samples);
  expect(samples).toMatchObject(Array(2).fill({ clusterId: null, history: null, whole: false }));
});
