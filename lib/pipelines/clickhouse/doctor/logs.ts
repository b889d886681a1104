import { subjectsOf, warning, type Fault, type Judgement, type Subject } from "@/lib/core/doctor/findings";
import { horizonsOfLogs, judgeReach } from "./reach";
import type { TableName } from "@/lib/model/facts/table";
import { least } from "@/lib/model/grouping";
import { valueOf, type Observed } from "@/lib/model/observed";
import { readAsyncInserts } from "../client/async-inserts";
import { readAttempts, readRanges, readViewRuns, type LedgerRanges } from "../client/ledger";
import { readArrivals, readLogSpans, readUnloggedParts } from "../client/log-coverage";
import { readDetachedParts } from "../client/lost-parts";
import { readRemovals } from "../client/removals";
import { readLogLifetime } from "../client/server-settings";
import { ledgerSubject } from "../ledger/collect";
import { ledgerUnfit, logsOfHolders } from "../ledger/coverage-gaps";
import { replicaPathsOf } from "../table/replicas";
import { system, type TableExamination } from "./grants";
import { staleLogFaults, staleLogs, unexplainedPartFaults, unloggedPartFaults } from "./log-gaps";

const LONGEST_FLUSH_WAIT_MS = 10_000;
const FLUSH_POLL_MS = 500;

export const LOG_CHECKS = subjectsOf("clickhouse", "ClickHouse", {
  logs: "Log coverage",
  ledger: "Offset ledger",
  inserts: "Single inserts",
  parts: "Parts written",
  unlogged: "Unlogged parts",
  removals: "Deletes and drops",
  detached: "Detached parts",
  reach: "Logs against the topic",
});
const SOME_SINKS = subjectsOf("clickhouse", "ClickHouse", { views: "View runs", async: "Asynchronous inserts" });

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
  await readFlushedSpans(examination, nodes);
  await tried(LOG_CHECKS.logs, facts.logs, queryLog, partLog);
  const hasIdentity = examination.scope.identity !== null;
  // Without the connector's tokens, a run does not rest on the logs.
  const goesByLogs = examination.pipeline.consumer.connect !== null || !hasIdentity;
  const stale = goesByLogs ? staleLogFaults(facts, hasIdentity) : [];
  if (stale.length > 0) findings.judged(LOG_CHECKS.logs, { faults: stale }, facts.logs);
  await examineReach(examination, oldestRecordMs);

  const subject = ledgerSubject(examination);
  const table = valueOf(facts.table);
  if (!subject || !table) return;
  const ranges = await readRanges(clickhouse, subject);
  await tried(LOG_CHECKS.ledger, ranges, queryLog, partLog);
  const anySpan = [{ partition: 0, start: 0n, end: 1n }];
  await tried(
    LOG_CHECKS.inserts,
    await readAttempts(clickhouse, subject, "Single inserts", anySpan),
    queryLog,
    partLog,
  );
  // The two logs are flushed apart, so a part that is newer than query_log's last row may yet be explained.
  const flushedMs = least(logsOfHolders(facts).map(({ queryLogUntilMs }) => queryLogUntilMs)) ?? subject.untilMs;
  const arrivals = await readArrivals(clickhouse, subject.storage, { ...subject, untilMs: flushedMs });
  const unlogged = await readUnloggedParts(clickhouse, subject.storage, subject, replicaPathsOf(facts));
  await tried(LOG_CHECKS.parts, arrivals, queryLog, partLog);
  await tried(LOG_CHECKS.unlogged, unlogged, partLog, system("parts"));
  // A log that has stopped is the cause of whatever it lacks.
  const unlessStale = (faults: Fault[]): Judgement => ({ faults: stale.length > 0 || !goesByLogs ? stale : faults });
  if (ranges.ok) findings.judged(LOG_CHECKS.ledger, unlessStale(ledgerFaults(examination, ranges.value)), ranges);
  if (arrivals.ok)
    findings.judged(LOG_CHECKS.parts, unlessStale(unexplainedPartFaults(facts, arrivals.value, hasIdentity)), arrivals);
  if (unlogged.ok)
    findings.judged(LOG_CHECKS.unlogged, unlessStale(unloggedPartFaults(facts, unlogged.value, hasIdentity)), unlogged);
  await tried(
    LOG_CHECKS.removals,
    await readRemovals(clickhouse, table, subject),
    queryLog,
    partLog,
    system("mutations"),
  );
  const detached = await readDetachedParts(clickhouse, table.storage, replicaPathsOf(facts), subject);
  // A run needs these only after a restart, or while no replica has a part, which is too late to find them denied.
  await tried(LOG_CHECKS.detached, detached, system("detached_parts"));
  if (table.fedByView) await tried(SOME_SINKS.views, await readViewRuns(clickhouse, subject), viewsLog);
  if (valueOf(facts.connectorSettings)?.insertsAsync) {
    const read = await readAsyncInserts(clickhouse, subject, anySpan, { fromMs: subject.untilMs - 60_000, toMs: null });
    await tried(SOME_SINKS.async, read, queryLog, partLog, grants.logTable("async"));
  }
}

/** On an idle node the newest row is old until doctor's own queries have been flushed. */
async function readFlushedSpans({ clickhouse, facts, recorder }: TableExamination, nodes: string[]): Promise<void> {
  const deadline = performance.now() + LONGEST_FLUSH_WAIT_MS;
  facts.logs = await readLogSpans(clickhouse, nodes);
  while (staleLogs(facts).length > 0 && performance.now() < deadline) {
    await recorder.pause(FLUSH_POLL_MS);
    recorder.forget(facts.logs);
    facts.logs = await readLogSpans(clickhouse, nodes);
  }
}

/** Logs that can be read are of no use if the sink's inserts are not in them. */
function ledgerFaults({ scope, facts }: TableExamination, { written, irregular }: LedgerRanges): Fault[] {
  const settings = valueOf(facts.connectorSettings);
  if (!settings || !valueOf(facts.table)?.exists) return [];
  const instead = scope.identity
    ? "A run then looks every record up by its id."
    : "Without `identity`, a run then cannot tell.";
  const unfit = ledgerUnfit(facts);
  if (unfit) return [warning(`${unfit.reason} ${instead}`, unfit.remedy)];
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
  if (!lifetime.ok) {
    findings.read(LOG_CHECKS.reach, lifetime);
    return;
  }
  const settings = valueOf(facts.topicSettings);
  if (!settings || !facts.bounds.ok) {
    findings.notTried([LOG_CHECKS.reach], "How far back the topic goes is not known.");
    return;
  }
  const topic = { name: facts.target.topic ?? "", oldestMs: oldestRecordMs, retentionMs: settings.retentionMs };
  const logs = { nodes: logsOfHolders(facts), lifetimeMs: lifetime.value };
  findings.judged(LOG_CHECKS.reach, judgeReach(topic, logs, pipeline, facts.nowMs), facts.logs, lifetime);
}
