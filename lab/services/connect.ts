import fs from "node:fs";
import path from "node:path";
import { ConnectRest } from "../clients/connect";
import type { Endpoints } from "../endpoints";
import { servicePath } from "../paths";
import { SINK_JAR, startJava, writeProperties } from "./java";
import { freePort, LOOPBACK } from "./ports";
import { waitUntilServing } from "./processes";

export const CONNECT_SERVICE = "connect";

const STAND_IN_CLASS = "rowtrace.lab.sink.ClickHouseSinkConnector";
const REAL_CLASS = "com.clickhouse.kafka.connect.ClickHouseSinkConnector";
const JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter";

/** The folder named by LAB_SINK_PLUGIN, or null for the stand-in. */
export function requestedSinkPlugin(): string | null {
  const folder = process.env.LAB_SINK_PLUGIN ?? "";
  if (folder === "") return null;
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(
      `LAB_SINK_PLUGIN must be a folder with the jars of clickhouse-kafka-connect; ${folder} is not one.`,
    );
  }
  return fs.realpathSync(folder);
}

/** A Connect cluster of one worker. */
export interface Worker {
  service: string;
  /** Also the start of the names of its internal topics. */
  group: string;
  commitIntervalMs: number;
}

const MAIN_WORKER: Worker = { service: CONNECT_SERVICE, group: "lab-workers", commitIntervalMs: 1000 };

export async function startConnect(
  broker: string,
  sinkPlugin: string | null,
  signal?: AbortSignal,
  { service, group, commitIntervalMs }: Worker = MAIN_WORKER,
): Promise<Endpoints["connect"]> {
  // A copy, so that rebuilding the sink for another lab does not pull the jar from under this worker.
  const plugins = servicePath(service, "plugins");
  fs.mkdirSync(plugins, { recursive: true });
  if (sinkPlugin === null) fs.copyFileSync(SINK_JAR, path.join(plugins, path.basename(SINK_JAR)));
  else fs.cpSync(sinkPlugin, path.join(plugins, "clickhouse"), { recursive: true, dereference: true });

  const url = `http://${LOOPBACK}:${await freePort()}`;
  const properties = writeProperties(service, {
    "bootstrap.servers": broker,
    "group.id": group,
    listeners: url,
    "rest.advertised.host.name": LOOPBACK,
    "key.converter": "org.apache.kafka.connect.storage.StringConverter",
    "value.converter": JSON_CONVERTER,
    "value.converter.schemas.enable": false,
    "config.storage.topic": `${group}-configs`,
    "config.storage.replication.factor": 1,
    "offset.storage.topic": `${group}-offsets`,
    "offset.storage.replication.factor": 1,
    "offset.storage.partitions": 1,
    "status.storage.topic": `${group}-status`,
    "status.storage.replication.factor": 1,
    "status.storage.partitions": 1,
    "offset.flush.interval.ms": commitIntervalMs,
    "scheduled.rebalance.max.delay.ms": 0,
    "session.timeout.ms": 60_000,
    "plugin.path": plugins,
    // Scanning every class is slow, and only a plugin without a service manifest needs it.
    "plugin.discovery": sinkPlugin === null ? "service_load" : "hybrid_warn",
  });
  await startJava(service, "org.apache.kafka.connect.cli.ConnectDistributed", properties);
  const rest = new ConnectRest(url);
  await waitUntilServing(service, () => rest.ping(), signal);

  const sinkClass = sinkPlugin === null ? STAND_IN_CLASS : REAL_CLASS;
  if (!(await rest.pluginClasses()).includes(sinkClass)) {
    throw new Error(`Connect found no ${sinkClass} in ${sinkPlugin ?? SINK_JAR}.`);
  }
  return { url, sinkClass, sinkPlugin };
}
