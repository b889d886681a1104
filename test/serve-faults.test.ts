import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { z } from "zod";
import { FaultProxy } from "@/lab/harness/fault-proxy";
import { waitFor } from "@/lab/wait";
import { runSchema, type Run } from "@/lib/model/run";
import { STALE_AFTER_MS } from "@/lib/store/runs";
import { storeAt } from "@/lib/store/store.fixture";
import { Bench, type Incident } from "./support/bench";
import { dashboardOf } from "./support/command";
import { configFor, PIPELINE_ID } from "./support/config";
import { Installation } from "./support/installation";
import { countsOf } from "./support/run";

const READERS = 200;
const bench = new Bench({ oneNode: true });
let drop: Incident;

beforeAll(async () => {
  drop = await bench.refusedBatch("serve-faults");
});

afterEach(() => {
  vi.useRealTimers();
});

async function post(url: string, body: object): Promise<{ id: string; path?: string }> {
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return z.object({ id: z.string(), path: z.string().optional() }).parse(await (await fetch(url, init)).json());
}

const startRun = async (api: string): Promise<string> =>
  (await post(`${api}/runs`, { pipeline: PIPELINE_ID, ...drop.window })).id;

async function resultOf(api: string, id: string): Promise<Run> {
  const body: unknown = await waitFor("the run to end", async () => {
    const response = await fetch(`${api}/runs/${id}`);
    const json: unknown = await response.json();
    return response.status !== 202 && json;
  });
  return runSchema.parse(body);
}

test("a server gives one link to 200 readers from its store alone, and kill -9 costs only the run under way", async ({
  onTestFinished,
}) => {
  const endpoints = bench.lab.endpoints;
  const proxies = await Promise.all([
    FaultProxy.before("kafka", endpoints.kafka.brokers[0] ?? ""),
    FaultProxy.before("http", endpoints.connect.url),
    FaultProxy.before("http", endpoints.clickhouse.url),
  ]);
  onTestFinished(async () => {
    await Promise.all(proxies.map((proxy) => proxy.close()));
  });
  const [kafka, connect, clickhouse] = proxies;
  const installation = new Installation(
    configFor(drop.pipeline, {
      brokers: [kafka.address],
      connect: { url: connect.url },
      clickhouse: { url: clickhouse.url },
      pipeline: { limits: { callTimeout: "1h", runTimeout: "1h" } },
    }),
  );
  const server = installation.start("serve", "--port", "0");
  const address = await dashboardOf(server);
  const api = `${address}/api/v1`;
  const whole = await resultOf(api, await startRun(api));
  expect(countsOf(whole)).toEqual({ total: 11, present: 8, lost: 3 });

  const replies = proxies.map((proxy) => proxy.replies);
  expect(replies).not.toContain(0);
  const link = await post(`${api}/runs/${whole.id}/shares`, { audience: "manager" });
  const read = async (): Promise<string> => {
    const response = await fetch(`${address}${link.path ?? ""}`);
    return `${response.status} ${(await response.text()).includes("3 of 11 records")}`;
  };
  expect(new Set(await Promise.all(Array.from({ length: READERS }, read)))).toEqual(new Set(["200 true"]));
  expect(proxies.map((proxy) => proxy.replies)).toEqual(replies);
  await fetch(`${api}/shares/${link.id}`, { method: "DELETE" });
  expect(await read()).toBe("404 false");

  clickhouse.strike = { fault: "hang" };
  const broken = await startRun(api);
  await waitFor("the run to wait for ClickHouse", () => clickhouse.spoiled > 0);
  server.process.kill("SIGKILL");
  await server.exitCode;
  // The process that made the run does not outlive the server.
  await expect.poll(() => clickhouse.clients.size + kafka.clients.size, { timeout: 20_000 }).toBe(0);

  const { runs } = await storeAt(installation.dataDir);
  vi.setSystemTime(Date.now() + STALE_AFTER_MS + 1);
  expect(await runs.state(whole.id)).toHaveProperty("run", whole);
  expect(await runs.state(broken)).toMatchObject({ status: "interrupted", error: null });
});
