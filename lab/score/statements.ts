import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import type { ClickHouseNode } from "../clients/clickhouse";
import { withLab } from "../harness/connections";
import { LAB_SOURCE_DIR, labPath } from "../paths";
import { ensureWheel } from "../services/chdb-wheel";
import { CLUSTER, COPYING_CLUSTER, shardedCluster, systemLogs } from "../services/clickhouse-config";
import { READER } from "../services/clickhouse-users";
import { freePort, LOOPBACK } from "../services/ports";

// No build of 23.8 can be had here. 23.10 is the nearest, and it has no server: no logs, no replicas and few system
// tables. So Rowtrace's statements are run on it over empty tables that have the columns of the lab's.

export const OLDEST_ENGINE = { version: "23.10", wheel: "1.4.1" };
/** Those that it has itself. */
const BUILT_IN = ["merge_tree_settings", "one", "tables", "columns", "settings", "functions", "kafka_consumers"];
/** The logs got this column in 23.11. Rowtrace names it only where it has seen it. */
const TOO_NEW = "hostname";

const resultSchema = z.object({
  evidence: z.array(z.object({ source: z.string(), text: z.string(), error: z.unknown() })),
});

/** What the scored runs keep as evidence, and whatever else of Rowtrace's the logs still have. */
async function statementsSent(nodes: ClickHouseNode[]): Promise<string[]> {
  const folder = labPath("scenarios");
  const results = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const startedMs = fs.statSync(labPath("endpoints.json")).mtimeMs;
  const statements = results
    .map((name) => path.join(folder, name))
    .filter((file) => file.endsWith("result.json") && fs.statSync(file).mtimeMs > startedMs)
    .flatMap((file) => resultSchema.parse(JSON.parse(fs.readFileSync(file, "utf8"))).evidence)
    .flatMap(({ source, text, error }) => (source === "clickhouse" && error === null ? [text] : []));
  for (const node of nodes) {
    await node.flushLogs();
    const logged = await node.rows<{ text: string }>(
      `SELECT any(query) AS text FROM system.query_log
       WHERE startsWith(user, {reader:String}) AND is_initial_query AND type = 'QueryFinish' AND length(query) < 50000
       GROUP BY normalized_query_hash`,
      { reader: READER },
    );
    statements.push(...logged.map(({ text }) => text));
  }
  const shapeOf = (text: string): string => text.replace(/'[^']*'|`\w+`|\d+|FORMAT \w+|[\s,]/g, "");
  return [...new Map(statements.map((text) => [shapeOf(text), text])).values()];
}

/** Null for a table that a scenario has dropped. An archive or a copy of a log gets the columns of the log. */
async function definitionOf(node: ClickHouseNode, database: string, table: string): Promise<string | null> {
  const log = systemLogs().find((name) => table.replace(/_\d+$/, "") === name);
  const columns = await node.rows<{ name: string; type: string }>(
    "SELECT name, type FROM system.columns WHERE database = {database:String} AND table = {table:String} AND default_kind != 'ALIAS'",
    log ? { database: "system", table: log } : { database, table },
  );
  const list = columns.filter(({ name }) => name !== TOO_NEW).map(({ name, type }) => `\`${name}\` ${type}`);
  if (list.length === 0) return null;
  const create = `CREATE TABLE \`${database}\`.\`${table}\` (${list.join(", ")}) ENGINE = MergeTree ORDER BY tuple()`;
  return `CREATE DATABASE IF NOT EXISTS \`${database}\`; ${create}`;
}

async function scriptFor(node: ClickHouseNode, statement: string): Promise<string | null> {
  const named = statement.matchAll(/(?:FROM|JOIN) `?(\w+)`?\.`?([\w.-]+)/g);
  const tables = new Map(
    [...named].map(([, database = "", table = ""]) => [`${database}.${table}`, { database, table }]),
  );
  const setup = ["SET allow_suspicious_low_cardinality_types = 1"];
  for (const { database, table } of tables.values()) {
    if (database === "system" && BUILT_IN.includes(table)) continue;
    const definition = await definitionOf(node, database, table);
    if (definition === null) return null;
    setup.push(definition);
  }
  const sent = /^-- Sent with the query, as external data: (.*)/m.exec(statement)?.[1];
  setup.push(
    `CREATE TEMPORARY TABLE ${sent ?? "_ids (number UInt32, id0 String, id1 String, ms Float64, partition UInt32)"}`,
  );
  // This is not the node that a statement may insist on.
  return [...setup, statement.replace("throwIf(", "throwIf(0 AND ").replaceAll(`, \`${TOO_NEW}\``, "")].join(";\n");
}

/** Each kind of statement that Rowtrace has sent to the running lab, with the oldest engine's error if it has one. */
export async function tryOnOldestEngine(): Promise<{ statement: string; error: string | null }[]> {
  const trials = await withLab(async ({ nodes, clickhouse }) => {
    const scripts: { statement: string; script: string }[] = [];
    for (const statement of await statementsSent(nodes)) {
      const script = await scriptFor(clickhouse, statement);
      if (script !== null) scripts.push({ statement, script });
    }
    return scripts;
  });
  // A cluster whose one node is the engine itself, so that nothing is connected to.
  const port = await freePort();
  const shard = `<shard><replica><host>${LOOPBACK}</host><port>${port}</port></replica></shard>`;
  const clusters = [CLUSTER, shardedCluster(), COPYING_CLUSTER].map((name) => `<${name}>${shard}</${name}>`).join("");
  const config = labPath("oldest-engine.xml");
  fs.writeFileSync(
    config,
    `<clickhouse><tcp_port>${port}</tcp_port><remote_servers>${clusters}</remote_servers></clickhouse>`,
  );

  const host = path.join(LAB_SOURCE_DIR, "services", "clickhouse-statements-host.py");
  const args = [host, await ensureWheel(OLDEST_ENGINE.wheel), config];
  return trials.map(({ statement, script }) => {
    const error = execFileSync("python3", args, { input: script, encoding: "utf8", stdio: "pipe" });
    return { statement, error: error === "" ? null : error };
  });
}
