import { faultOf, problem, subjectsOf, warning, type Fault } from "@/lib/core/doctor/findings";
import type { TableName } from "@/lib/model/facts/table";
import { valueOf } from "@/lib/model/observed";
import { plural } from "@/lib/wording/count";
import { spelled } from "../client/grants";
import { greet, IF_ALONE, readNodes, type Server } from "../client/nodes";
import { readDeduplicationWindow, readPartitions, readQueuedFiles, resolveTable } from "../client/table";
import { reachDoubt, takesUnknownRoute } from "../ledger/coverage-gaps";
import { collectTable } from "../table/collect-table";
import { replicaPathsOf } from "../table/replicas";
import { Grants, system, type TableExamination } from "./grants";
import { examineLogs, LOG_CHECKS } from "./logs";
import { examineRoute } from "./route";

const CHECKS = subjectsOf("clickhouse", "ClickHouse", {
  server: "Sign-in",
  nodes: "Nodes",
  table: "Table definition",
  partitions: "Table partitions",
  settings: "Server's table settings",
});
const SOME_TABLES = subjectsOf("clickhouse", "ClickHouse", { replicas: "Replicas", queue: "Distribution queue" });

const { engine: ENGINE } = subjectsOf("clickhouse", "ClickHouse", { engine: "Reads that depend on the engine" });

const OUTLIVES_CLIENT = warning(
  "This user has `readonly = 1`, so a query that Rowtrace cancels or gives up on goes on running in ClickHouse.",
  "Give it `readonly = 2`, or add `cancel_http_readonly_queries_on_client_close = 1` to its settings.",
);

const dotted = ({ database, table }: TableName): string => `\`${database}.${table}\``;

/** Null where ClickHouse could not be asked. */
export async function examineClickHouse(
  examination: Omit<TableExamination, "grants">,
  oldestRecordMs: number | null,
): Promise<TableExamination | null> {
  const { clickhouse, facts, findings, outages } = examination;
  const all = [...Object.values(CHECKS), ...Object.values(LOG_CHECKS)];
  findings.notTried(all, "ClickHouse could not be asked.");
  const server = await outages.through(clickhouse.connection, () => greet(clickhouse));
  findings.read(CHECKS.server, server);
  if (!server.ok) return null;
  if (server.value.outlivesClient) findings.judged(CHECKS.server, { faults: [OUTLIVES_CLIENT] }, server);

  findings.notTried(all, "The table is not known.");
  const whole = { ...examination, grants: new Grants(clickhouse, server.value.version, findings) };
  Object.assign(facts, await collectTable(whole));
  // A run gives up on the nodes where it cannot find the table. Their grants can be tried all the same.
  if (!facts.nodes.ok) facts.nodes = await readNodes(clickhouse, server.value, null);
  await examineNodes(whole);
  await examineTable(whole, server.value);
  await examineRoute(whole);
  await examineLogs(whole, oldestRecordMs);
  return whole;
}

async function examineNodes({ clickhouse, facts: { nodes }, findings, grants }: TableExamination): Promise<void> {
  const faults: Fault[] = nodes.ok ? [] : await grants.explain(nodes, [system("one")]);
  const { cluster = null, shortfall = null, answered = [], clustersHidden } = valueOf(nodes) ?? {};
  if (shortfall !== null && clustersHidden) {
    const advice = warning(
      `${shortfall} No run can call a row lost.`,
      `Run the GRANT under Missing access. ${IF_ALONE}`,
    );
    faults.push({ ...grants.lacks("SELECT ON system.clusters"), ...advice });
  } else if (shortfall !== null) {
    const remedy = /CLUSTER_DOESNT_EXIST|BAD_GET/.test(shortfall)
      ? "Set the connection's `cluster` to a name from system.clusters."
      : "Bring the node back, or check that the nodes can reach each other as this user.";
    const named = await grants.explain({ reason: shortfall, remedy }, [system("one")], false);
    // Where fields are masked, an error loses its words. The roll call needs nothing else that can be denied.
    const isUnnamed = shortfall.includes("ACCESS_DENIED") && !named.some((fault) => fault.grants);
    faults.push(...(isUnnamed ? [grants.lacks("REMOTE ON *.*")] : named));
  }
  // A run reads this only once a node is down, which is too late to find it denied.
  if (cluster !== null) faults.push(...(await grants.ofTables([system("clusters")], false)));
  const detail =
    cluster !== null
      ? `${plural(answered.length, "node")} of \`${cluster}\` answered.`
      : clickhouse.connection.oneNode
        ? "With `cluster: none`, only the server at the address is read."
        : "The server is in no cluster of several nodes.";
  findings.judged(CHECKS.nodes, { faults, detail: faults.length === 0 ? detail : "" }, nodes);
}

async function examineTable(examination: TableExamination, server: Server): Promise<void> {
  const { clickhouse, facts, findings, grants } = examination;
  const shape = valueOf(facts.table);
  const settings = await readDeduplicationWindow(clickhouse, shape?.replicated ?? false);
  const unset = settings.ok ? [] : await grants.explain(settings, [system("merge_tree_settings")], false);
  // Only the risk review reads these.
  findings.judged(CHECKS.settings, { faults: unset.map((fault) => ({ ...fault, severity: "warning" })) }, settings);

  const named = shape?.storage ?? facts.target.table;
  if (named === null) return;
  const faults = !facts.table.ok
    ? await grants.explain(facts.table, [system("tables"), system("columns")])
    : facts.table.value.exists
      ? await routeFaults(examination, server)
      : await absenceOf(examination, server, named);
  const detail = shape?.exists ? `${dotted(named)} is a ${shape.engine} table.` : "";
  findings.judged(CHECKS.table, { faults, detail }, facts.table);

  facts.tablePartitions = await readPartitions(clickhouse, named, replicaPathsOf(facts));
  await grants.check(CHECKS.partitions, facts.tablePartitions, [system("parts")]);
  if (shape?.distributed) {
    const queued = await readQueuedFiles(clickhouse, shape.distributed);
    await grants.check(SOME_TABLES.queue, queued, [system("distribution_queue")]);
  }
  if (shape?.engine.startsWith("Replicated")) {
    const doubt = valueOf(facts.nodes)?.shortfall === null ? reachDoubt(facts) : null;
    await grants.check(SOME_TABLES.replicas, facts.replicas, [system("replicas")], () =>
      doubt ? [faultOf(doubt)] : [],
    );
  }
}

/** system.tables leaves out a table that the user may not see. Selecting from it tells that from one that is not there. */
async function absenceOf(examination: TableExamination, server: Server, name: TableName): Promise<Fault[]> {
  const { facts, grants, findings } = examination;
  const faults = await grants.ofTables([name], false);
  if (faults.some((fault) => fault.grants)) {
    findings.notTried(
      [ENGINE],
      "The table's definition is hidden. A view, a Distributed table or replicas need a grant more.",
    );
    // A view or a Distributed table lies between, and the hidden definitions would say which.
    if (takesUnknownRoute(facts)) {
      const between = await grants.ofTables([grants.logTable("views"), system("distribution_queue")]);
      faults.push(...[...(await routeFaults(examination, server)), ...between].filter((fault) => fault.grants));
    }
  }
  return faults.length > 0 ? faults : [problem(`${dotted(name)} is not in system.tables.`, "Check `sink.table`.")];
}

async function routeFaults({ clickhouse, facts, grants }: TableExamination, server: Server): Promise<Fault[]> {
  const { landing, table } = facts.target;
  if (landing === null || table === null || !takesUnknownRoute(facts)) return [];
  if (valueOf(await resolveTable(clickhouse, server, landing, null))?.shape.exists === false) {
    const faults = await grants.ofTables([landing], false);
    // The way there is found from definitions alone, so the rows of that table need not be open.
    return faults.some((fault) => fault.grants) ? [grants.lacks(`SHOW ON ${spelled(landing.database)}.*`)] : faults;
  }
  return [
    warning(
      `The connector inserts into ${dotted(landing)}, and no view or Distributed table that this user sees leads from there to ${dotted(table)}.`,
      "Check `sink.table`, and that the user has SHOW on the view between them.",
    ),
  ];
}
