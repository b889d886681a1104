import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { openLink, openToken } from "@/lib/access/verbs/grants";
import { exportIncidentFile } from "@/lib/exports/verbs/export-file";
import { importBundle } from "@/lib/exports/verbs/import-bundle";
import { getIncidentBriefing } from "@/lib/incidents/verbs/read";
import type { Bundle } from "@/lib/model/bundle";
import { runSchema } from "@/lib/model/run";
import type { ServiceContext } from "@/lib/service/context";
import { newRoom } from "@/lib/service/context.fixture";
import { getRun } from "@/lib/service/find";
import { placeOfVersion7, released, storeAt } from "@/lib/store/store.fixture";

// A server with store version 7 watched the lab, found a dropped batch and saw it repaired. The store is cut down to that
// incident, its alerts and the last checks, and has a note, a link and a token. Never make either file again.
const PACKED = released("store-7-bundle.json.gz");
const BUNDLE = JSON.parse(gunzipSync(PACKED).toString()) as Bundle;
const LINK = "rts6e911642a6c0b24579c71ccc984c4aec7830ed61f49cf277";
const TOKEN = "rta355b9586152af913e68bfde8f7a775c0f811318e5feada81";
const REPAIRED = {
  standing: "repaired",
  figures: { total: 9, missing: 0, recovered: 3 },
  incident: { status: "resolved", updates: [{ text: "Replayed the batch." }] },
};
const { id } = BUNDLE.subject;

const storedThen = async (): Promise<ServiceContext> => newRoom(await storeAt(await placeOfVersion7()));

async function exportedThen(): Promise<ServiceContext> {
  const ctx = await newRoom();
  expect(await importBundle(ctx, PACKED)).toMatchObject({ changed: true, runsAdded: 2 });
  return ctx;
}

describe.each([
  ["store", storedThen],
  ["bundle", exportedThen],
])("the %s of store version 7", (_name, open) => {
  test("opens whole", async () => {
    const ctx = await open();
    const snapshots = BUNDLE.runs.flatMap((run) => (run.status === "finished" ? [run.snapshot] : []));
    expect(snapshots.map(({ run }) => run.outcome)).toEqual(["rows-missing", "all-accounted-for"]);
    for (const snapshot of snapshots) {
      expect(await ctx.store.runs.snapshot(snapshot.run.id)).toEqual(snapshot);
      expect(await getRun(ctx, snapshot.run.id)).toHaveProperty("run", runSchema.parse(snapshot.run));
    }
    expect(await getIncidentBriefing(ctx, id)).toMatchObject(REPAIRED);
    expect((await exportIncidentFile(ctx, id, "postmortem.md")).text).toContain("Replayed the batch.");
  });
});

test("the link and the token of store version 7 still open", async () => {
  const ctx = await storedThen();
  expect(await getIncidentBriefing(await openLink(ctx, LINK), id)).toMatchObject(REPAIRED);
  expect((await openToken(ctx, TOKEN)).actor).toMatchObject({ kind: "token", role: "viewer" });
});

test("watch can go on from store version 7", async () => {
  const { watches, deliveries } = (await storedThen()).store;
  expect(await watches.history("orders", 10)).toHaveLength(4);
  expect((await watches.claim("orders", 1000))?.state).toMatchObject({
    open: expect.any(Array) as unknown,
    pendingActions: [],
  });
  const memory = await watches.memory("orders", {
    from: "2026-12-25T17:40:00.000Z",
    to: "2026-12-25T17:50:00.000Z",
  });
  expect(memory.samples[0]?.settled[0]?.end).toBeTypeOf("bigint");
  expect((await memory.pages()).map(({ subject }) => subject)).toEqual(Array(3).fill(memory.samples[0]?.subject));
  expect((await deliveries.list("orders", 10)).map(({ event }) => event).sort()).toEqual(["loss", "resolved"]);
});

test("a new run can be compared with those of store version 7", async () => {
  const { runs } = (await storedThen()).store;
  const samples = [];
  for await (const ofRun of runs.samples("orders", 1)) samples.push(...ofRun.samples);
  expect(samples).toMatchObject([{ history: { cuts: [] }, whole: true }]);
  expect(samples[0]?.clusterId).toHaveLength(22);
  expect(samples[0]?.ends[0]).toEqual({ partition: 0, highWatermark: expect.any(BigInt) as unknown, epoch: 0 });
});
