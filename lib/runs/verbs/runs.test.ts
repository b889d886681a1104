import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { EMPTY_CONFIG, parseConfig } from "@/lib/config/load";
import { exportFile } from "@/lib/exports/verbs/export-file";
import { importBundle } from "@/lib/exports/verbs/import-bundle";
import type { Progress } from "@/lib/model/run-state";
import { closeContext, type Investigator, type ServiceContext } from "@/lib/service/context";
import { isServiceError, ServiceError } from "@/lib/service/errors";
import { getRun } from "@/lib/service/find";
import { sampleBundle, sampleSnapshot } from "@/lib/store/snapshot.fixture";
import type { Store } from "@/lib/store/store";
import { newStore, sameStore } from "@/lib/store/store.fixture";
import { getPipeline, listPipelines } from "@/lib/watch/verbs/pipelines";
import { listRuns } from "./list-runs";
import { cancelRun, rerun, startRun } from "./start";

const CONFIG = `
connections:
  events: { kind: kafka, brokers: ["127.0.0.1:9092"] }
  warehouse: { kind: clickhouse, url: "http://127.0.0.1:8123", password: planted-secret }
pipelines:
  plain: &plain
    kafka: { connection: events, topic: orders }
    consumer: { group: loader }
    sink: { connection: warehouse, database: shop, table: orders }
  orders: { <<: *plain, timezone: Asia/Tokyo, identity: { field: id } }
`;
const RECENT = { pipeline: "orders", last: "1h" };
const PROGRESS: Progress = { activity: "Reading offsets", stepsDone: 1, stepsTotal: 5, stages: [] };

const finishes: Investigator = ({ id }) => Promise.resolve(sampleSnapshot({ id }));
const waitsForAbort: Investigator = async (_request, { signal, onProgress }) => {
  onProgress(PROGRESS);
  if (!signal.aborted) await once(signal, "abort");
  throw signal.reason;
};

/** Given a store, it stands for a second process on it. */
async function newContext(investigate: Investigator, shared?: Store): Promise<ServiceContext> {
  const store = await (shared ? sameStore(shared) : newStore());
  const ctx = { config: parseConfig(CONFIG, "rowtrace.yaml", {}), store, investigate, active: new Map() };
  onTestFinished(() => closeContext(ctx));
  return ctx;
}

describe("starting a run", () => {
  test("reads what was typed, in the pipeline's zone, and stores the result", async () => {
    const investigate = vi.fn(finishes);
    const ctx = await newContext(investigate);
    const typed = { pipeline: "orders", from: "2024-12-24 09:00", to: "2024-12-24 10:00", last: "", count: "48,210" };
    const { id, done } = await startRun(ctx, { ...typed, ids: " ", idColumn: null });
    expect(await done).toMatchObject({ id, status: "finished", recorded: false, timezone: "Asia/Tokyo" });
    expect(await getRun(ctx, id)).toEqual(await done);
    expect(investigate.mock.calls[0]?.[0]).toMatchObject({
      window: { from: "2024-12-24T00:00:00.000Z", to: "2024-12-24T01:00:00.000Z" },
      upstream: { kind: "count", count: 48_210 },
    });
  });

  test.each([
    [{ last: "1h" }, "pipeline", "Name a pipeline"],
    [{ ...RECENT, pipeline: "constructor" }, "pipeline", "It has: plain, orders"],
    [{ pipeline: "orders" }, "from", "start and end"],
    [{ pipeline: "orders", from: "2024-01-01", to: "01/02/2024" }, "to", "ambiguous"],
    [{ ...RECENT, last: "32d" }, "last", "31 days"],
    [{ ...RECENT, timezone: "Mars/Olympus" }, "timezone", "not a time zone"],
    [{ ...RECENT, count: -1 }, "count", "not a count"],
    [{ ...RECENT, count: 1, ids: "1" }, "count", "not both"],
    [{ ...RECENT, pipeline: "plain", ids: "1" }, "ids", "identity: { field: id, column: id }"],
    [{ ...RECENT, idsFile: new Uint8Array() }, "idsFile", "no ids"],
    [{ ...RECENT, ids: "a,b\n1,2" }, "idColumn", "no column named"],
    [{ ...RECENT, brokers: [] }, null, 'no "brokers"'],
    [null, null, "Give a pipeline"],
  ])("refuses %j", async (input, field, message) => {
    const ctx = await newContext(finishes);
    const refusal = startRun(ctx, input);
    await expect(refusal).rejects.toMatchObject({ field });
    await expect(refusal).rejects.toThrow(message);
    expect(await listRuns(ctx)).toEqual([]);
  });

  test("a crash in the engine ends the run as failed", async () => {
    const ctx = await newContext(() => Promise.reject(new Error("a fault")));
    expect(await (await startRun(ctx, RECENT)).done).toMatchObject({ status: "failed", error: "a fault" });
  });

  test("a store that breaks mid-run does not make `done` reject", async () => {
    const ctx: ServiceContext = await newContext(async (request, hooks) => {
      await ctx.store.close();
      return finishes(request, hooks);
    });
    expect(await (await startRun(ctx, RECENT)).done).toMatchObject({ status: "failed" });
  });

  test("of five at once one is refused, and cancelling one makes room at once", async () => {
    const slowToStop: Investigator = (request, hooks) => waitsForAbort(request, hooks).finally(() => sleep(100));
    const ctx = await newContext(slowToStop);
    const results = await Promise.allSettled(Array.from({ length: 5 }, () => startRun(ctx, RECENT)));
    expect(results.filter(({ status }) => status === "rejected")).toMatchObject([{ reason: { code: "busy" } }]);
    const first = results.find((each) => each.status === "fulfilled")?.value;
    await cancelRun(ctx, first?.id ?? "");
    await expect(startRun(ctx, RECENT)).resolves.toHaveProperty("id");
    expect((await first?.done)?.status).toBe("cancelled");
  });
});

describe("ending a run", () => {
  test("another process sees its progress and can cancel it", async () => {
    const cli = await newContext(waitsForAbort);
    const server = await newContext(finishes, cli.store);
    const { id, done } = await startRun(cli, RECENT);
    await expect.poll(() => getRun(server, id)).toMatchObject({ status: "running", progress: PROGRESS });
    await cancelRun(server, id);
    expect(await done).toMatchObject({ status: "cancelled", error: null });
    await expect(cancelRun(server, id)).resolves.toBeUndefined();
  });

  test("a finished or unknown run cannot be cancelled", async () => {
    const ctx = await newContext(finishes);
    const { id } = await (await startRun(ctx, RECENT)).done;
    await expect(cancelRun(ctx, id)).rejects.toMatchObject({ code: "conflict" });
    await expect(cancelRun(ctx, "none")).rejects.toMatchObject({ code: "not-found" });
  });

  test("closing the context interrupts its runs", async () => {
    const ctx = await newContext(waitsForAbort);
    const { done } = await startRun(ctx, RECENT);
    await closeContext(ctx);
    expect((await done).status).toBe("interrupted");
  });
});

test("a rerun has the same window and ids, and needs its pipeline", async () => {
  const investigate = vi.fn(finishes);
  const ctx = await newContext(investigate);
  const first = await (await startRun(ctx, { ...RECENT, ids: "id\n9007199254740993" })).done;
  const second = await (await rerun(ctx, first.id)).done;
  expect(second.id).not.toBe(first.id);
  expect(investigate.mock.calls[1]?.[0]).toMatchObject({
    window: first.window,
    upstream: { kind: "ids", ids: [["9007199254740993"]] },
  });
  await expect(rerun({ ...ctx, config: EMPTY_CONFIG }, first.id)).rejects.toThrow("not in the config");
  const changed = parseConfig(CONFIG.replace("{ field: id }", "[{ field: a }, { field: b }]"), "rowtrace.yaml", {});
  await expect(rerun({ ...ctx, config: changed }, first.id)).rejects.toThrow("identity has changed");
});

test("a run's bundle is imported once, labelled, and shown under a pipeline that is not configured", async () => {
  const ctx = await newContext(finishes);
  const bytes = Buffer.from(JSON.stringify(sampleBundle(sampleSnapshot({ pipeline: "elsewhere" }))));
  expect(await importBundle(ctx, bytes)).toMatchObject({ subject: { id: "run1" }, changed: true });
  const exported = Buffer.from((await exportFile(ctx, "run1", "bundle.json")).text);
  expect(await importBundle(ctx, exported)).toMatchObject({ subject: { id: "run1" }, changed: false });
  await expect(importBundle(ctx, bytes.subarray(0, 40))).rejects.toMatchObject({ code: "invalid" });
  await expect(rerun(ctx, "run1")).rejects.toThrow("recorded");

  const pipelines = await listPipelines(ctx);
  expect(pipelines).toMatchObject([
    { id: "plain", configured: true, table: "shop.orders", consumer: "loader", hasIdentity: false, latest: null },
    { id: "orders", hasIdentity: true },
    { id: "elsewhere", configured: false, latest: { id: "run1", recorded: true } },
  ]);
  expect(JSON.stringify(pipelines)).not.toMatch(/planted-secret|127\.0\.0\.1/);
  expect(await listRuns(ctx, { pipeline: "orders" })).toEqual([]);
  expect(await listRuns(ctx, { before: "run1" })).toEqual([]);
  await expect(listRuns(ctx, { limit: 0 })).rejects.toMatchObject({ field: "limit" });
  await expect(getPipeline(ctx, "none")).rejects.toMatchObject({ code: "not-found" });
});

test("an error from another copy of the module is still recognised", async () => {
  vi.resetModules();
  const copy = await import("@/lib/service/errors");
  const error = new copy.ServiceError("busy", "Busy.");
  expect(error).not.toBeInstanceOf(ServiceError);
  expect(isServiceError(error)).toBe(true);
  expect(isServiceError(new Error("Busy."))).toBe(false);
});
