import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { parseConfig } from "@/lib/config/load";
import { runFrom } from "@/lib/incidents/runs.fixture";
import { openIncident } from "@/lib/incidents/verbs/change";
import type { Log, LogFields } from "@/lib/model/log";
import type { ServiceContext } from "@/lib/service/context";
import { finishedAs, newRoom } from "@/lib/service/context.fixture";
import type { Background } from "@/lib/service/repeat";
import { sampleRun } from "@/lib/store/snapshot.fixture";
import { startDelivering, type Pace } from "./deliver";
import { raiseAlert } from "./raise-alert";

export const ORIGIN = "https://rowtrace.example.com";

export interface Call {
  url: string;
  headers: http.IncomingHttpHeaders;
  text: string;
  body: Record<string, unknown>;
}

export interface Receiver {
  url: string;
  calls: Call[];
  /** Change it to change the answers from then on. */
  answer: (response: http.ServerResponse, call: Call) => unknown;
  /** The event of each call so far. */
  events: () => unknown[];
}

/** A webhook on loopback, whose address is full of secrets. */
export async function newReceiver(answer: Receiver["answer"] = (response) => response.end("ok")): Promise<Receiver> {
  const calls: Call[] = [];
  const receiver = { url: "", calls, answer, events: () => calls.map(({ headers }) => headers["x-rowtrace-event"]) };
  const server = http.createServer((request, response) => {
    void text(request).then((sent) => {
      const call = {
        url: request.url ?? "",
        headers: request.headers,
        text: sent,
        body: JSON.parse(sent) as Call["body"],
      };
      calls.push(call);
      receiver.answer(response, call);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook/PLANTED-path/?key=PLANTED-query`;
  return receiver;
}

export type WatchedRoom = ServiceContext & { logged: (LogFields & { message: string })[] };

/** A room whose pipelines `orders` and `refunds` are watched, and whose log is kept. */
export async function watchedRoom(webhooks: Record<string, object> = {}, rest: object = {}): Promise<WatchedRoom> {
  const pipeline = {
    kafka: { connection: "events", topic: "orders" },
    consumer: { group: "loader" },
    sink: { connection: "warehouse", database: "shop", table: "orders" },
    watch: true,
  };
  const file = {
    connections: {
      events: { kind: "kafka", brokers: ["127.0.0.1:9092"] },
      warehouse: { kind: "clickhouse", url: "http://127.0.0.1:8123" },
      ...Object.fromEntries(Object.entries(webhooks).map(([name, keys]) => [name, { kind: "webhook", ...keys }])),
    },
    pipelines: { orders: pipeline, refunds: pipeline },
    ...rest,
  };
  const logged: WatchedRoom["logged"] = [];
  const keep: Log["info"] = (fields, message) => logged.push({ ...fields, message });
  const log = { debug: keep, info: keep, warn: keep, error: keep };
  return { ...(await newRoom()), config: parseConfig(JSON.stringify(file), "rowtrace.yaml", {}), log, logged };
}

export function deliver(ctx: ServiceContext, pace: Partial<Pace> = {}): Background {
  const delivering = startDelivering(ctx, ORIGIN, {
    pollMs: 10,
    firstRetryMs: 5,
    longestRetryMs: 20,
    leaseMs: 60_000,
    ...pace,
  });
  onTestFinished(delivering.stop);
  return delivering;
}

/** Opens an incident for a new loss and raises its alert, keyed by the incident's id. Its findings say DETAIL. */
export async function lose(ctx: ServiceContext, pipeline = "orders"): Promise<{ incidentId: string; runId: string }> {
  const words = { summary: "DETAIL", detail: "DETAIL", nextStep: "DETAIL" };
  const stages = sampleRun().stages.map((stage) => ({
    ...stage,
    note: "DETAIL",
    findings: stage.findings.map((finding) => ({ ...finding, ...words })),
  }));
  const runId = await finishedAs(ctx, runFrom("PLLP", 3, { pipeline, stages }));
  const { id: incidentId } = await openIncident(ctx, { runs: [runId] });
  await raiseAlert(ctx, { kind: "loss", key: incidentId, pipeline, incidentId, runId });
  return { incidentId, runId };
}

export const until = <T>(holds: () => T | Promise<T>): Promise<unknown> =>
  vi.waitUntil(holds, { timeout: 30_000, interval: 10 });

/** Until this many deliveries of the pipeline are written down as made. */
export const untilDelivered = (ctx: ServiceContext, count: number, pipeline = "orders"): Promise<unknown> =>
  until(async () => (await ctx.store.deliveries.list(pipeline, 99)).filter((one) => one.deliveredAt).length >= count);
