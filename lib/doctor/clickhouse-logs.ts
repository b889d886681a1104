import { logsOfHolders } from "@/lib/diagnosis/blind-spots";
import type { TableName } from "@/lib/model/facts/table";
import { valueOf, type Observed } from "@/lib/model/observed";
import { readAttempts, readRanges, readViewRuns, type LedgerRanges } from "@/lib/sources/clickhouse/ledger";
import { readArrivals, readLogSpans, readUnloggedParts } from "@/lib/sources/clickhouse/log-coverage";
import { readRemovals } from "@/lib/sources/clickhouse/removals";
import { readLogLifetime } from "@/lib/sources/clickhouse/server-settings";
import { ledgerSubject } from "@/lib/stages/insert/collect";
import { system } from "./clickhouse-grants";
import type { TableExamination } from "./examination";
import { subjectsOf, warning, type Fault, type Subject } from "./findings";
import { horizonsOfLogs, judgeReach } from "./reach";

export const LOG_CHECKS = subjectsOf("clickhouse", "ClickHouse", {
  logs: "Log coverage",
  ledger: "Offset ledger",
  inserts: "Single inserts",
  parts: "Parts written",
  unlogged: "Unlogged parts",
  removals: "Deletes and drops",
  reach: "Logs against the topic",
});
const VIEWS = subjectsOf("clickhouse", "ClickHouse", { views: "View runs" });

export async function examineLogs(examination: TableExamination, oldestRecordMs: number | null): Promise<void> {
  const { clickhouse, facts, findings, grants } = examination;
  const [queryLog, partLog, viewsLog] = [grants.logTable("query"), grants.logTable("part"), grants.logTable("views")];
  const tried = async (subject: Subject, read: Observed<unknown>, ...tables: TableName[]): Promise<void> => {
    findings.judged(subject, { faults: read.ok ? [] : await grants.explain(read, tables) }, read);
  };
  if (!facts.nodes.ok) {
    findings.notTried(Object.values(LOG_CHECKS), "No node answered the roll call.");
    return;
  }
  const nodes = facts.nodes.value.answered.map(({ name }) => name);
  facts.logs = await readLogSpans(clickhouse, nodes);
  await tried(LOG_CHECKS.logs, facts.logs, queryLog, partLog);
  await examineReach(examination, oldestRecordMs);

  const subject = ledgerSubject(examination);
  const table = valueOf(facts.table);
  if (!subject || !table) return;
  const ranges = await readRanges(clickhouse, subject);
  if (ranges.ok) findings.judged(LOG_CHECKS.ledger, { faults: ledgerFaults(examination, ranges.value) }, ranges);
  else await tried(LOG_CHECKS.ledger, ranges, queryLog, partLog);
  const anySpan = [{ partition: 0, start: 0n, end: 1n }];
  await tried(
    LOG_CHECKS.inserts,
    await readAttempts(clickhouse, subject, "Single inserts", anySpan),
    queryLog,
    partLog,
  );
  await tried(LOG_CHECKS.parts, await readArrivals(clickhouse, subject.storage, subject), queryLog, partLog);
  await tried(
    LOG_CHECKS.unlogged,
    await readUnloggedParts(clickhouse, subject.storage, subject),
    partLog,
    system("parts"),
  );
  await tried(
    LOG_CHECKS.removals,
    await readRemovals(clickhouse, table, subject),
    queryLog,
    partLog,
    system("mutations"),
  );
  if (table.fedByView) await tried(VIEWS.views, await readViewRuns(clickhouse, subject), viewsLog);
}

/** Logs that can be read are of no use if the sink's inserts are not in them. */
function ledgerFaults({ scope, facts }: TableExamination, { written, irregular }: LedgerRanges): Fault[] {
  const settings = valueOf(facts.connectorSettings);
  if (!settings || !valueOf(facts.table)?.exists) return [];
  const instead = scope.identity
    ? "A run then looks every record up by its id."
    : "Without `identity`, a run then cannot tell.";
  if (!settings.sendsTokens) {
    const fix = "Take `insert_deduplication_token` and `ignorePartitionsWhenBatching` out of the connector's config.";
    return [warning(`The connector does not name its batches' offsets in its inserts. ${instead}`, fix)];
  }
  const committed = valueOf(facts.commits)?.[0]?.committed;
  const consumed = valueOf(facts.bounds)?.partitions.some(
    ({ partition, windowStart, windowEnd }) =>
      windowStart < windowEnd && (committed?.get(partition) ?? 0n) >= windowEnd,
  );
  if (!consumed || written.length + irregular.length > 0) return [];
  return [
    warning(
      `The connector has lately consumed \`${facts.target.topic ?? ""}\`, and query_log has no insert from it. ${instead}`,
      "Set the connection's `cluster` so that every node is read, and keep `log_queries` on for the connector's user.",
    ),
  ];
}

async function examineReach(examination: TableExamination, oldestRecordMs: number | null): Promise<void> {
  const { clickhouse, pipeline, facts, findings } = examination;
  if (!facts.logs.ok) {
    findings.notTried([LOG_CHECKS.reach], "The logs could not be read.");
    return;
  }
  const lifetime = await readLogLifetime(clickhouse);
  findings.horizons.push(...horizonsOfLogs(facts.logs.value, lifetime));
  const settings = valueOf(facts.topicSettings);
  if (!settings || !facts.bounds.ok) {
    findings.notTried([LOG_CHECKS.reach], "How far back the topic goes is not known.");
    return;
  }
  const topic = { name: facts.target.topic ?? "", oldestMs: oldestRecordMs, retentionMs: settings.retentionMs };
  const logs = { nodes: logsOfHolders(facts), lifetimeMs: valueOf(lifetime) };
  findings.judged(LOG_CHECKS.reach, judgeReach(topic, logs, pipeline, facts.nowMs), facts.logs, lifetime);
}
