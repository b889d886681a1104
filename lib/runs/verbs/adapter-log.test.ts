import { expect, test } from "vitest";
import { parseConfig } from "@/lib/config/load";
import type { RunRequest } from "@/lib/model/request";
import { fileOf, INCIDENT } from "@/lib/pipelines/canal/adapter-log/log.fixture";
import type { ServiceContext } from "@/lib/service/context";
import { as, newRoom, refusalOf } from "@/lib/service/context.fixture";
import { sampleSnapshot } from "@/lib/store/snapshot.fixture";
import { rerun, startRun } from "./start";

const CONFIG = `
connections:
  events: { kind: kafka, brokers: ["127.0.0.1:9092"] }
  search: { kind: opensearch, url: "http://127.0.0.1:9200" }
  adapter: { kind: canal, url: "http://127.0.0.1:8081" }
pipelines:
  works: &works
    timezone: Asia/Shanghai
    kafka: { connection: events, topic: works }
    consumer: { group: g1 }
    sink: { connection: search, index: works }
  renamed:
    <<: *works
    kafka: { connection: events, topic: binlog }
    canal: { connection: adapter, destination: works }
`;
const INPUT = { pipeline: "works", from: "2024-12-24T01:00Z", to: "2024-12-24T02:00Z", adapterLog: [fileOf(INCIDENT)] };

async function room(): Promise<{ ctx: ServiceContext; requests: RunRequest[] }> {
  const requests: RunRequest[] = [];
  const investigate: ServiceContext["investigate"] = (request) => {
    requests.push(request);
    return Promise.resolve(sampleSnapshot({ id: request.id, pipeline: request.pipeline.id }));
  };
  return { ctx: { ...(await newRoom()), config: parseConfig(CONFIG, "rowtrace.yaml", {}), investigate }, requests };
}

test.each([
  [{}, "2026-12-24T00:10:00Z"],
  [{ timezone: "UTC" }, "2026-12-24T08:10:00Z"],
  [{ pipeline: "renamed" }, "2026-12-24T00:10:00Z"],
])("with %o the first failure is at %s", async (change, first) => {
  const { ctx, requests } = await room();
  await (
    await startRun(ctx, { ...INPUT, ...change })
  ).done;
  expect(requests[0]?.adapterLog?.events.failure?.firstMs).toBe(Date.parse(first));
});

test("running again goes without the log", async () => {
  const { ctx, requests } = await room();
  const { id, done } = await startRun(ctx, INPUT);
  await done;
  await (
    await rerun(ctx, id)
  ).done;
  expect(requests.map(({ adapterLog }) => adapterLog !== undefined)).toEqual([true, false]);
});

test.each([[[fileOf("id\n1\n")]], [[INCIDENT]], [INCIDENT], [[{ stream: "adapter.log" }]]])(
  "what is no log file starts no run: %#",
  async (adapterLog) => {
    const { ctx } = await room();
    expect(await refusalOf(startRun(ctx, { ...INPUT, adapterLog }))).toBe("invalid adapterLog");
    expect(await ctx.store.runs.list({ limit: 1 })).toEqual([]);
  },
);

test("a log is not read for a pipeline with no index, or for a viewer", async () => {
  const ctx = await newRoom();
  const input = {
    ...INPUT,
    pipeline: "orders",
    adapterLog: [{ name: "a", size: 1, stream: () => expect.unreachable() }],
  };
  await expect(startRun(ctx, input)).rejects.toThrow(/"orders" writes to no search index/);
  expect(await refusalOf(startRun(as(ctx, "viewer"), input))).toBe("forbidden");
});
