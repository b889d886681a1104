import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import pMap from "p-map";
import { labPath, type Lab } from "@/lab";
import { discoveringConfig } from "@/lab/estate";
import { waitFor } from "@/lab/wait";
import { estateStatusSchema } from "@/lib/model/health";
import { median } from "./median";
import { load } from "./pages";
import { withServer } from "./server";

export interface EstateTimes {
  pipelines: number;
  /** Of the home page: on a server that has read nothing yet, and from then on. */
  firstMs: number;
  medianMs: number;
  slowestMs: number;
  /** From the first request until every pipeline has been read. */
  allReadMs: number;
}

const LOADS = 40;

/** Opens the home page over that many pipelines, each with a topic, a group and a table of its own. */
export async function openEstate(lab: Lab, size: number): Promise<EstateTimes> {
  const database = `estate_${randomBytes(3).toString("hex")}`;
  const names = Array.from({ length: size }, (_, index) => `${database}_${index}`);
  await lab.admin.createTopics({ topics: names.map((topic) => ({ topic, numPartitions: 1 })), waitForLeaders: false });
  for (const node of lab.nodes) {
    await node.run(`CREATE DATABASE ${database}`);
    const create = (name: string) =>
      node.run(`CREATE TABLE ${database}.${name} (id UInt64, ts DateTime) ENGINE = MergeTree ORDER BY id`);
    await pMap(names, create, { concurrency: 4 });
  }
  const pipelines = Object.fromEntries(
    names.map((name) => [name, { kafka: { topic: name }, consumer: { group: name }, sink: { database, table: name } }]),
  );
  const folder = labPath("bench", database);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, "rowtrace.yaml"), discoveringConfig(lab, { discover: false, pipelines }));
  try {
    return await withServer(folder, async ({ address }) => {
      // A server's first page is slow whatever it shows.
      await load(`${address}/incidents`);
      const began = performance.now();
      const times = [(await load(address)).ms];
      await waitFor("every pipeline to be read", async () => {
        times.push((await load(address)).ms);
        const status = estateStatusSchema.parse(await (await fetch(`${address}/api/v1/status?wait=no`)).json());
        assert.equal(status.matching, size);
        // No consumer runs, and it takes every read of Kafka to find that out.
        return status.pipelines.every(
          ({ symptoms }) => symptoms.length === 1 && symptoms[0]?.summary.includes("no members"),
        );
      });
      const allReadMs = Math.round(performance.now() - began);
      while (times.length < LOADS) times.push((await load(address)).ms);
      return {
        pipelines: size,
        firstMs: times[0] ?? 0,
        medianMs: median(times),
        slowestMs: Math.max(...times),
        allReadMs,
      };
    });
  } finally {
    await lab.admin.deleteTopics({ topics: names, timeout: 60_000 });
    for (const node of lab.nodes) await node.run(`DROP DATABASE ${database}`);
  }
}
