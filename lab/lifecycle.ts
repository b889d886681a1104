import fs from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { ClickHouseNode } from "./clients/clickhouse";
import { ConnectRest } from "./clients/connect";
import { pingKafka } from "./clients/kafka";
import { findEndpoints, removeEndpoints, writeEndpoints, type Endpoints } from "./endpoints";
import { labPath } from "./paths";
import { makeCertificates } from "./services/certificates";
import { CLICKHOUSE_SERVICES, startClickHouse } from "./services/clickhouse";
import { CONNECT_SERVICE, requestedSinkPlugin, startConnect } from "./services/connect";
import { CLASSPATH_FILE, prepareJava } from "./services/java";
import { KAFKA_SERVICE, startKafka } from "./services/kafka";
import { planSecurity } from "./services/kafka-security";
import { withLock } from "./services/lock";
import { killService, runningServices } from "./services/processes";
import { startTlsFront } from "./services/tls-front";
import { ZOOKEEPER_SERVICE } from "./services/zookeeper";
import { labVersions, NEWEST, recordVersions, type Versions } from "./versions";
import { succeeds } from "./wait";

export type Progress = (message: string) => void;

export interface UpOptions {
  progress?: Progress;
  /** Aborting stops whatever this call has started. */
  signal?: AbortSignal;
  /** A lab of other versions is replaced. By default any running lab will do, and a new one is of the newest. */
  versions?: Versions;
}

/** Returns the running lab, or replaces whatever is left of an earlier one with an empty new one. */
export function up({ progress = () => undefined, signal, versions }: UpOptions = {}): Promise<Endpoints> {
  const bringUp = async (): Promise<Endpoints> => {
    const sinkPlugin = requestedSinkPlugin();
    const existing = findEndpoints();
    const isWanted = versions === undefined || isDeepStrictEqual(versions, labVersions());
    if (existing && isWanted && (await isServing(existing))) {
      if (sinkPlugin !== null && sinkPlugin !== existing.connect.sinkPlugin) {
        throw new Error("The lab is up with another sink than LAB_SINK_PLUGIN. First run: npm run lab -- down");
      }
      progress("The lab is already up");
      return existing;
    }
    if (runningServices().length > 0) progress("Stopping an earlier lab");
    await stopAll();
    await prepareJava(progress, signal);
    fs.rmSync(labPath("services"), { recursive: true, force: true });
    recordVersions(versions ?? NEWEST);
    try {
      return await startAll(sinkPlugin, progress, signal);
    } catch (error) {
      await stopAll();
      throw error;
    }
  };
  return withLock(labPath("lab.lock"), bringUp, signal);
}

/** Returns the names of the processes that it stopped, once they are gone. Their logs stay until the next `up`. */
export async function down(): Promise<string[]> {
  return fs.existsSync(labPath()) ? withLock(labPath("lab.lock"), stopAll) : [];
}

async function startAll(sinkPlugin: string | null, progress: Progress, signal?: AbortSignal): Promise<Endpoints> {
  const certificates = await makeCertificates();
  progress(`Starting ZooKeeper and two nodes of ClickHouse ${labVersions().clickhouse}`);
  const nodes = await startClickHouse(signal);
  const clickhouse = { ...nodes, httpsUrl: await startTlsFront("clickhouse-tls", nodes.url, certificates, signal) };
  progress(`Starting Kafka ${labVersions().kafka}`);
  const security = await planSecurity(certificates);
  const broker = await startKafka(KAFKA_SERVICE, signal, security);
  progress(`Starting Kafka Connect with ${sinkPlugin ?? "the stand-in sink"}`);
  const connect = await startConnect(broker, sinkPlugin, signal);
  signal?.throwIfAborted();
  const java = { classpathFile: CLASSPATH_FILE };
  const kafka = { brokers: [broker], secure: security.endpoints };
  const endpoints = { kafka, connect, clickhouse, certificates, java };
  writeEndpoints(endpoints);
  return endpoints;
}

async function isServing({ kafka, connect, clickhouse }: Endpoints): Promise<boolean> {
  // Processes first: the ports of a dead lab may belong to someone else by now.
  const running = runningServices();
  if (
    ![KAFKA_SERVICE, CONNECT_SERVICE, ZOOKEEPER_SERVICE, ...CLICKHOUSE_SERVICES].every((name) => running.includes(name))
  )
    return false;
  const nodes = clickhouse.nodes.map((url) => new ClickHouseNode(url, clickhouse).ping());
  return succeeds(Promise.all([pingKafka(kafka.brokers), new ConnectRest(connect.url).ping(), ...nodes]));
}

/** The next `up` starts from nothing, so an orderly shutdown would save nothing and take many seconds. */
async function stopAll(): Promise<string[]> {
  removeEndpoints();
  const services = runningServices();
  await Promise.all(services.map(killService));
  return services;
}
