import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { stringify } from "yaml";
import { parseConfig } from "@/lib/config/load";
import { Recorder } from "@/lib/core/evidence/recorder";
import type { Evidence } from "@/lib/model/evidence";
import type { Observed } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import type { UpstreamClaim } from "@/lib/model/request";
import type { Window } from "@/lib/model/time";
import { readUpstream } from "@/lib/upstream/collect";

export const WINDOW: Window = { from: "2026-03-10T10:00:00.000Z", to: "2026-03-10T11:00:00.000Z" };

export interface ReadOptions {
  identity?: object;
  window?: Window;
  callTimeout?: string;
  cancel?: AbortSignal;
  /** Laid over the loaded source, for what the config would refuse. */
  query?: string;
}

export interface Reading {
  claim: Observed<UpstreamClaim>;
  /** The count, the ids with their parts joined by "/" and sorted, or a gap's reason and remedy. */
  said: number | string[] | string;
  evidence: Evidence;
}

function pipelineWith(connection: object, upstream: object, { identity, callTimeout }: ReadOptions): Pipeline {
  const config = {
    connections: {
      source: connection,
      events: { kind: "kafka", brokers: ["127.0.0.1:1"] },
      warehouse: { kind: "clickhouse", url: "http://127.0.0.1:1" },
    },
    pipelines: {
      orders: {
        upstream: { connection: "source", ...upstream },
        kafka: { connection: "events", topic: "orders" },
        consumer: { group: "loader" },
        sink: { connection: "warehouse", database: "shop", table: "orders" },
        identity: identity ?? { field: "id" },
        limits: { callTimeout: callTimeout ?? "60s" },
      },
    },
  };
  const pipeline = parseConfig(stringify(config), "rowtrace.yaml", {}).pipelines.get("orders");
  if (!pipeline) throw new Error("The config has no pipeline.");
  return pipeline;
}

/** Reads one source, described as in the config file. Kafka and ClickHouse are not called. */
export async function readFrom(connection: object, upstream: object, options: ReadOptions = {}): Promise<Reading> {
  const { window = WINDOW, cancel = new AbortController().signal, query } = options;
  const pipeline = pipelineWith(connection, upstream, options);
  if (!pipeline.upstream) throw new Error("The pipeline has no upstream source.");
  const source = { ...pipeline.upstream, ...(query !== undefined && { query }) };
  const recorder = new Recorder(cancel, pipeline.limits);
  const claim = await readUpstream(source, pipeline.identity, window, recorder);
  const [evidence] = recorder.evidence;
  if (!evidence) throw new Error("The read left no evidence.");
  if (!claim.ok) return { claim, evidence, said: `${claim.reason} ${claim.remedy}` };
  const { value } = claim;
  return { claim, evidence, said: value.kind === "count" ? value.count : value.ids.map((id) => id.join("/")).sort() };
}

/** The lines that a piece of evidence prints when it is pasted into a shell. */
export async function paste(text: string, env: Record<string, string>): Promise<string[]> {
  const { stdout } = await promisify(execFile)("sh", ["-c", text], { env: { ...process.env, no_proxy: "*", ...env } });
  return stdout.trim().split("\n");
}
