import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { stringify } from "yaml";
import { batchOfThree, orders, Pipeline, replayOf, UNPARSABLE, withLab, type Lab, type Produced } from "@/lab";
import { FaultProxy, FAULTS } from "@/lab/harness/fault-proxy";
import { LOOPBACK } from "@/lab/services/ports";
import { withServer, type Server } from "./server";
import { sampleServer, summarise, type Sample } from "./soak-samples";

// Watch on a live pipeline for an hour, with drops, repairs, outages and readers. It needs Linux and a running lab:
//   npx tsx bench/soak.ts [--minutes 60] [--every 3s]

const TICK_MS = 2000;
// In ticks. Each cycle has a drop, its repair, and an outage of one source.
const CYCLE = { length: 90, drop: 10, repair: 30, outage: 50, recovery: 60 };
const TICKS_PER_SAMPLE = 5;

const { values } = parseArgs({
  options: { minutes: { type: "string", default: "60" }, every: { type: "string", default: "3s" } },
});
const minutes = Number(values.minutes);
if (!(minutes >= 1)) throw new Error("--minutes must be a number, at least 1.");

function configOf({ lab, names }: Pipeline, [kafka, connect, clickhouse]: FaultProxy[], hookUrl: string): string {
  const { cluster, reader } = lab.endpoints.clickhouse;
  return stringify({
    connections: {
      events: { kind: "kafka", brokers: [kafka?.address] },
      workers: { kind: "connect", url: connect?.url },
      warehouse: { kind: "clickhouse", url: clickhouse?.url, cluster, ...reader },
      oncall: { kind: "webhook", url: hookUrl },
    },
    pipelines: {
      orders: {
        kafka: { connection: "events", topic: names.topic },
        consumer: { connection: "workers", connector: names.connector },
        sink: { connection: "warehouse", database: names.database, table: names.table },
        identity: { field: "id", column: "id" },
        limits: { callTimeout: "5s" },
        watch: { every: values.every },
      },
    },
  });
}

async function drive(pipeline: Pipeline, proxies: FaultProxy[], address: string, pid: number) {
  const samples: Sample[] = [];
  const made = { drops: 0, outages: 0, failedPages: 0 };
  let dropped: Produced[] = [];
  const startedMs = Date.now();
  for (let tick = 0; Date.now() - startedMs < minutes * 60_000; tick++) {
    const [cycle, step] = [Math.floor(tick / CYCLE.length), tick % CYCLE.length];
    const pause = sleep(TICK_MS);
    if (step === CYCLE.drop) {
      await pipeline.settle();
      dropped = await pipeline.deliver(batchOfThree(UNPARSABLE));
      made.drops++;
    } else if (step === CYCLE.repair) {
      await pipeline.produce(dropped.map(replayOf));
    } else await pipeline.produce(orders(2).map((one) => ({ ...one, partition: tick % 8 })));
    const proxy = proxies[cycle % proxies.length];
    const fault = FAULTS[Math.floor(cycle / proxies.length) % FAULTS.length];
    if (proxy && fault && step === CYCLE.outage) {
      proxy.strike = { fault };
      made.outages++;
    } else if (proxy && step === CYCLE.recovery) proxy.strike = null;

    if (tick % TICKS_PER_SAMPLE === 0) {
      const { runs } = (await (await fetch(`${address}/api/v1/runs?limit=2`)).json()) as { runs: { id: string }[] };
      for (const page of ["", "pipelines/orders", ...runs.slice(1).map(({ id }) => `runs/${id}`)]) {
        const response = await fetch(`${address}/${page}`);
        await response.arrayBuffer();
        if (!response.ok) made.failedPages++;
      }
      const sample = await sampleServer(pid, address, (Date.now() - startedMs) / 60_000);
      samples.push(sample);
      console.error(JSON.stringify(sample));
    }
    await pause;
  }
  return { samples, made };
}

async function soak(lab: Lab, folder: string): Promise<void> {
  const pipeline = new Pipeline(lab, "soak", { connector: { "errors.tolerance": "all" } });
  await pipeline.create();
  const { kafka, connect, clickhouse } = lab.endpoints;
  const proxies = await Promise.all([
    FaultProxy.before("kafka", kafka.brokers[0] ?? ""),
    FaultProxy.before("http", connect.url),
    FaultProxy.before("http", clickhouse.url),
  ]);
  const hook = http.createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(hook.listen(0, LOOPBACK), "listening");
  const hookUrl = `http://${LOOPBACK}:${(hook.address() as AddressInfo).port}`;
  fs.writeFileSync(path.join(folder, "rowtrace.yaml"), configOf(pipeline, proxies, hookUrl));

  const watch = async ({ address, pid, readLog }: Server): Promise<void> => {
    const { samples, made } = await drive(pipeline, proxies, address, pid);
    const events: Record<string, number> = {};
    for (const line of readLog().match(/^\{.*\}$/gm) ?? []) {
      const { event, outcome, kind } = JSON.parse(line) as Record<string, string | undefined>;
      const name = [event, outcome ?? kind].join(" ").trim();
      events[name] = (events[name] ?? 0) + 1;
    }
    console.log(JSON.stringify({ minutes, ...made, events, sixths: summarise(samples, minutes) }, null, 2));
  };
  try {
    await withServer(folder, watch);
  } finally {
    hook.close();
    await Promise.all([...proxies.map((proxy) => proxy.close()), lab.connect.remove(pipeline.names.connector)]);
  }
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-soak-"));
console.error(`The server's config, log and store are in ${folder}, and stay there.`);
await withLab((lab) => soak(lab, folder));
