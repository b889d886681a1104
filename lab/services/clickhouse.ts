import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { ClickHouseNode } from "../clients/clickhouse";
import type { Endpoints } from "../endpoints";
import { LAB_SOURCE_DIR, servicePath } from "../paths";
import {
  CLUSTER,
  READER,
  serverXml,
  SYSTEM_LOGS,
  usersXml,
  WRITER,
  type NodePorts,
  type Secrets,
} from "./clickhouse-config";
import { freePort, LOOPBACK } from "./ports";
import { signalService, startService, stopService, waitUntilServing } from "./processes";

export const DATABASE = "shop";
export const CLICKHOUSE_SERVICES: readonly string[] = ["clickhouse-1", "clickhouse-2"];

export async function startClickHouse(signal?: AbortSignal): Promise<Endpoints["clickhouse"]> {
  const secret = (): string => randomBytes(12).toString("hex");
  const secrets = { writer: secret(), reader: secret(), cluster: secret() };
  const nodes: (NodePorts & { service: string })[] = [];
  for (const service of CLICKHOUSE_SERVICES) nodes.push({ service, http: await freePort(), tcp: await freePort() });
  const urlOf = ({ http }: NodePorts): string => `http://${LOOPBACK}:${http}`;
  const writer = { username: WRITER, password: secrets.writer };

  for (const node of nodes) {
    configureNode(node, nodes, secrets);
    const client = new ClickHouseNode(urlOf(node), writer);
    await startNode(node.service, client, signal);
    await client.run(`CREATE DATABASE ${DATABASE}`);
    await warmUpLogs(client);
  }
  const urls = nodes.map(urlOf);
  const reader = { username: READER, password: secrets.reader };
  return { url: urls[0] ?? "", ...writer, cluster: CLUSTER, nodes: urls, reader };
}

export function configureNode(node: NodePorts & { service: string }, nodes: NodePorts[], secrets: Secrets): void {
  const file = (...segments: string[]): string => servicePath(node.service, ...segments);
  // Without a system database on disk, the log tables do not come back after a restart.
  fs.mkdirSync(file("data", "metadata", "system"), { recursive: true });
  fs.writeFileSync(file("data", "metadata", "system.sql"), "ATTACH DATABASE system ENGINE = Ordinary\n");
  fs.writeFileSync(file("users.xml"), usersXml(secrets), { mode: 0o600 });
  fs.writeFileSync(file("config.xml"), serverXml(node, nodes, file("users.xml"), secrets), { mode: 0o600 });
  fs.writeFileSync(file("listen.sql"), "SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP;\n");
  execFileSync("mkfifo", [file("lifeline")]);
}

/** Starts a configured node, for the first time or again on its old data and ports. */
export async function startNode(service: string, client: ClickHouseNode, signal?: AbortSignal): Promise<void> {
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
  await waitUntilServing(service, () => client.ping(), signal);
}

/** Ends the node's pipe of queries, which flushes its logs. A signal would lose them. */
export async function stopNode(service: string): Promise<void> {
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
  await node.run("INSERT INTO warmup.beats SELECT now64(3)");
  await node.flushLogs();
  for (const log of SYSTEM_LOGS) {
    const rows = await node.rows(`SELECT 1 FROM system.${log} LIMIT 1`);
    if (rows.length === 0) throw new Error(`system.${log} stayed empty on ${node.url}.`);
  }
}
