import { beforeEach, expect, test } from "vitest";
import { exportFile } from "@/lib/exports/verbs/export-file";
import type { ServiceContext } from "@/lib/service/context";
import { newRoom } from "@/lib/service/context.fixture";
import { sampleJourney } from "@/lib/store/recovery.fixture";
import { sampleBundle, sampleRun, sampleSnapshot } from "@/lib/store/snapshot.fixture";
import { listJourneys } from "./list-runs";

const journeys = [
  sampleJourney({ id: "fine-1", bucket: "present", rows: 1 }),
  sampleJourney({ id: "near-2", bucket: null, records: 0 }),
  sampleJourney({ id: "twice-3", bucket: "present", rows: 2 }),
  sampleJourney({ id: "late-4", bucket: "pending" }),
  sampleJourney({ id: "GONE-5" }),
];
let ctx: ServiceContext;

beforeEach(async () => {
  ctx = await newRoom();
  const scope = { identity: [{ from: "value", field: "order.no", column: "order_no" }] };
  await ctx.store.bundles.add(sampleBundle({ ...sampleSnapshot({ journeys }), scope }));
  await ctx.store.runs.begin(
    { ...sampleRun(), id: "live", startedAt: new Date().toISOString(), recorded: false },
    null,
  );
});

test.each([
  [{}, ["GONE-5", "late-4", "twice-3", "near-2", "fine-1"]],
  [{ limit: 2, page: 3 }, ["fine-1"]],
  [{ limit: 2, page: 4 }, []],
  [{ bucket: "outside" }, ["near-2"]],
  [{ search: " gone " }, ["GONE-5"]],
  [{ sort: "id", limit: 2 }, ["fine-1", "GONE-5"]],
  [{ sort: "id", order: "desc", limit: 2, page: 2 }, ["late-4", "GONE-5"]],
  [{ sort: "bucket", order: "desc" }, ["twice-3", "fine-1", "near-2", "late-4", "GONE-5"]],
])("%j lists %j", async (query, ids) => {
  expect((await listJourneys(ctx, "run1", query)).journeys.map(({ id }) => id)).toEqual(ids);
});

test("the counts follow the search and not the bucket", async () => {
  const { total, matching, counts } = await listJourneys(ctx, "run1", { search: "ne-", bucket: "lost" });
  expect({ total, matching, counts }).toEqual({ total: 5, matching: 1, counts: { lost: 1, present: 1 } });
});

test.each([
  [{ bucket: "constructor" }, "bucket"],
  [{ page: 0 }, "page"],
  [{ limit: 1001 }, "limit"],
  [{ sort: "constructor" }, "sort"],
  [{ sort: "id", order: "up" }, "order"],
])("%j is refused", async (query, field) => {
  await expect(listJourneys(ctx, "run1", query)).rejects.toMatchObject({ code: "invalid", field });
});

test("a file's ids are headed by the identity that the run was made with", async () => {
  const { name, text } = await exportFile(ctx, "run1", "journeys.csv", { bucket: "lost" });
  expect(name).toBe("rowtrace-orders-run1-journeys.csv");
  expect(text).toMatch(/^order_no,bucket,.*\nGONE-5,lost,.*\n$/);
});

test("no plan and no result are refusals, never an empty file", async () => {
  await expect(exportFile(ctx, "run1", "ids.csv")).rejects.toMatchObject({ code: "not-found" });
  await expect(exportFile(ctx, "live", "ids.csv")).rejects.toMatchObject({ code: "conflict" });
});
