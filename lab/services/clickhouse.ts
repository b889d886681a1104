import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { ClickHouseNode } from "../clients/clickhouse";
import type { Endpoints } from "../endpoints";
import { LAB_SOURCE_DIR, servicePath } from "../paths";
import { CLICKHOUSE_WHEELS, isWholeServer, labVersions } from "../versions";
import { waitFor } from "../wait";
import { startBalancer } from "./balancer";
import { ensureWheel } from "./chdb-wheel";
import { CLUSTER, serverXml, systemLogs, type ClusterPlan, type NodePlace } from "./clickhouse-config";
import { READER, usersXml, WRITER, type Secrets } from "./clickhouse-users";
import { freePort, LOOPBACK } from "./ports";
import { signalService, startService, stopService, waitUntilServing } from "./processes";
import { startZooKeeper } from "./zookeeper";

export const DATABASE = "shop";
export const CLICKHOUSE_SERVICES: readonly string[] = ["clickhouse-1", "clickhouse-2"];

export const urlOf = ({ http }: NodePlace): string => `http://${LOOPBACK}:${http}`;

export async function placeNode(service: string): Promise<NodePlace> {
  return { service, http: await freePort(), tcp: await freePort(), interserver: await freePort() };
}

export function newSecrets(): Secrets {
  const secret = (): string => randomBytes(12).toString("hex");
  return { writer: secret(), reader: secret(), cluster: secret() };
}

export async function startClickHouse(signal?: AbortSignal): Promise<Endpoints["clickhouse"]> {
  const secrets = newSecrets();
  const nodes = await Promise.all(CLICKHOUSE_SERVICES.map(placeNode));
  const plan = { nodes, secret: secrets.cluster, zookeeperPort: await startZooKeeper(signal) };
  for (const node of nodes) await createNode(node, plan, secrets, signal);
  const urls = nodes.map(urlOf);
  return {
    url: urls[0] ?? "",
    username: WRITER,
    password: secrets.writer,
    cluster: CLUSTER,
    nodes: urls,
    reader: { username: READER, password: secrets.reader },
    ...(isWholeServer() && { balancerUrl: await startBalancer("clickhouse-balancer", urls, signal) }),
  };
}

/** Starts a new node, with an empty database and a row in each log. */
export async function createNode(
  node: NodePlace,
  plan: ClusterPlan,
  secrets: Secrets,
  signal?: AbortSignal,
): Promise<ClickHouseNode> {
  const file = (...segments: string[]): string => servicePath(node.service, ...segments);
  fs.mkdirSync(file(), { recursive: true });
  fs.writeFileSync(file("users.xml"), usersXml(secrets), { mode: 0o600 });
  fs.writeFileSync(file("config.xml"), serverXml(node, plan), { mode: 0o600 });
  if (!isWholeServer()) {
    // Without a system database on disk, the log tables do not come back after a restart.
    fs.mkdirSync(file("data", "metadata", "system"), { recursive: true });
    fs.writeFileSync(file("data", "metadata", "system.sql"), "ATTACH DATABASE system ENGINE = Ordinary\n");
    fs.writeFileSync(file("listen.sql"), "SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP;\n");
    execFileSync("mkfifo", [file("lifeline")]);
  }
  const client = new ClickHouseNode(urlOf(node), { username: WRITER, password: secrets.writer });
  await startNode(node.service, client, signal);
  await client.run(`CREATE DATABASE ${DATABASE}`);
  await warmUpLogs(client);
  return client;
}

/** Starts a configured node, for the first time or again on its old data and ports. */
export async function startNode(service: string, client: ClickHouseNode, signal?: AbortSignal): Promise<void> {
  const wheel = CLICKHOUSE_WHEELS[labVersions().clickhouse];
  await (wheel === null ? startLocal(service) : startServer(service, await ensureWheel(wheel, signal)));
  // `clickhouse local` opens its native port after HTTP, and has no `tcpPort()` until then.
  const answers = (): Promise<string> => client.run("SELECT tcpPort()", {}, 20_000);
  await waitUntilServing(service, answers, signal);
}

function startServer(service: string, wheel: string): Promise<void> {
  const host = path.join(LAB_SOURCE_DIR, "services", "clickhouse-server-host.py");
  const args = [host, wheel, `--config-file=${servicePath(service, "config.xml")}`];
  return startService(service, "python3", args, { TZ: "UTC", CLICKHOUSE_WATCHDOG_ENABLE: "0" });
}

async function startLocal(service: string): Promise<void> {
  const file = (name: string): string => servicePath(service, name);
  const args = [
    path.join(LAB_SOURCE_DIR, "services", "clickhouse-host.js"),
    `--path=${file("data")}`,
    `--config-file=${file("config.xml")}`,
    // The engine waits at a pipe that nobody has opened yet. The missing file after it then makes it shut down.
    ...["--queries-file", file("listen.sql"), file("lifeline"), file("no-more-queries")],
    ...["--interactive", "--disable_suggestion", `--history_file=${file("history")}`],
  ];
  // Unless it has a terminal, `clickhouse local` aborts when a peer resets a connection, as a cancelled query on the
  // other node does. A real server only logs that.
  const terminal = fs.openSync("/dev/ptmx", fs.constants.O_WRONLY | fs.constants.O_NOCTTY);
  await startService(service, process.execPath, args, { TZ: "UTC" }, terminal).finally(() => {
    fs.closeSync(terminal);
  });
}

/** Stops a node in the way that flushes its logs. For `clickhouse local` that is the end of its pipe of queries. */
export async function stopNode(service: string): Promise<void> {
  if (isWholeServer()) return stopService(service);
  await stopService(service, () => {
    try {
      fs.closeSync(fs.openSync(servicePath(service, "lifeline"), fs.constants.O_WRONLY | fs.constants.O_NONBLOCK));
    } catch {
      // Nobody reads the pipe: the node has not got that far.
      signalService(service, "SIGKILL");
    }
  });
}

/** Takes effect when the node next starts. */
export function setLogFlushInterval(service: string, intervalMs: number): void {
  const file = servicePath(service, "config.xml");
  const xml = fs.readFileSync(file, "utf8");
  fs.writeFileSync(file, xml.replace(/(?<=<flush_interval_milliseconds>)\d+/g, String(intervalMs)));
}

/** Puts a row in each system log. The tables appear only with their first row, and an empty log has no horizon. */
export async function warmUpLogs(node: ClickHouseNode): Promise<void> {
  await node.run("CREATE DATABASE IF NOT EXISTS warmup");
  await node.run("CREATE TABLE IF NOT EXISTS warmup.beats (at DateTime64(3)) ENGINE = MergeTree ORDER BY at");
  await node.run("CREATE TABLE IF NOT EXISTS warmup.echoes (at DateTime64(3)) ENGINE = Null");
  await node.run("CREATE MATERIALIZED VIEW IF NOT EXISTS warmup.echo TO warmup.echoes AS SELECT at FROM warmup.beats");
  // A query's rows reach the logs' queues after its answer has left, so a flush can come too early for them.
  await waitFor(`a row in each system log of ${node.url}`, async () => {
    await node.run("INSERT INTO warmup.beats SELECT now64(3)");
    await node.run("INSERT INTO warmup.echoes SETTINGS async_insert = 1 VALUES (0)");
    await node.flushLogs();
    const filled = await node.rows<{ name: string }>(
      "SELECT name FROM system.tables WHERE database = 'system' AND endsWith(name, '_log') AND total_rows > 0",
    );
    return systemLogs().every((log) => filled.some(({ name }) => name === log));
  });
}
