import { subjectsOf, warning, type Fault, type Judgement } from "@/lib/core/doctor/findings";
import type { Horizon } from "@/lib/model/checkup";
import type { Facts } from "@/lib/model/facts";
import type { NodeLogs, PartArrivals, UnloggedParts } from "@/lib/model/facts/ledger";
import { greatest, least } from "@/lib/model/grouping";
import { valueOf, type Observed } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import { formatDuration } from "@/lib/wording/time";
import { readArrivals } from "../client/arrivals";
import { readAsyncInserts } from "../client/async-inserts";
import { listAttempts } from "../client/attempts";
import { readRanges, readViewRuns, type LedgerRanges } from "../client/ledger";
import { readLogSpans, readUnloggedParts } from "../client/log-coverage";
import { readLogLifetime } from "../client/log-tables";
import { readDetachedParts } from "../client/lost-parts";
import { readRemovals } from "../client/removals";
import { ledgerSubject } from "../ledger/collect";
import { KEEP_THE_LOGS, ledgerUnfit, logsOfHolders } from "../ledger/coverage-gaps";
import { replicaPathsOf } from "../table/replicas";
import { system, type TableExamination } from "./grants";

// Two of ClickHouse's flushes, at their default interval.
const FLUSHED_WITHIN_MS = 15_000;

const instead = (hasIdentity: boolean): string =>
  `A run then cannot prove from the logs that a batch was dropped${hasIdentity ? ", and goes by ids alone" : ""}.`;

/** The logs that have stood still for longer than a flush takes, with how long. Null for one that is empty. */
function staleLogs(facts: Facts): { log: NodeLogs; behindMs: number | null }[] {
  const clocks = new Map(valueOf(facts.nodes)?.answered.map(({ name, nowMs }) => [name, nowMs]));
  return logsOfHolders(facts)
    .map((log) => ({
      log,
      behindMs: log.queryLogUntilMs === null ? null : (clocks.get(log.node) ?? facts.nowMs) - log.queryLogUntilMs,
    }))
    .filter(({ behindMs }) => behindMs === null || behindMs > FLUSHED_WITHIN_MS);
}

function staleLogFaults(facts: Facts, hasIdentity: boolean): Fault[] {
  return staleLogs(facts).map(({ log: { node, archive }, behindMs }) => {
    const name = archive ? `\`${archive.query}\`` : `query_log on ${node}`;
    const state =
      behindMs === null ? `${name} is empty.` : `The newest row of ${name} is ${formatDuration(behindMs)} old.`;
    return {
      ...warning(
        `${state} ${instead(hasIdentity)}`,
        archive?.remedy ?? "Turn `log_queries` on for Rowtrace's user, and flush the logs at least every 7.5 s.",
      ),
      key: `stale ${name} ${String(hasIdentity)}`,
    };
  });
}

/** Only for a consumer that names its batches. Another's parts are never explained. */
function unexplainedPartFaults(facts: Facts, arrivals: PartArrivals[], hasIdentity: boolean): Fault[] {
  if (!valueOf(facts.connectorSettings)?.sendsTokens) return [];
  if (arrivals.every(({ lastUnexplainedMs }) => lastUnexplainedMs === null)) return [];
  const archive = valueOf(facts.logs)?.[0]?.archive;
  return [
    warning(
      `The table has lately got parts that no logged insert of the connector accounts for. ${instead(hasIdentity)}`,
      `If something else writes to it, there is nothing to mend. Otherwise, for the connector's user set \`log_queries=1\`, \`log_query_settings=1\` and \`log_queries_probability=1\`.${archive ? ` ${archive.remedy}` : ""}`,
    ),
  ];
}

function unloggedPartFaults(facts: Facts, parts: UnloggedParts, hasIdentity: boolean): Fault[] {
  if (parts.lastMs === null || parts.mayAwaitFlush) return [];
  const archive = valueOf(facts.logs)?.[0]?.archive;
  return [
    warning(
      `The table has recent parts that \`${archive?.part ?? "system.part_log"}\` knows nothing of. ${instead(hasIdentity)}`,
      archive?.remedy ??
        "If a node was restarted or replaced, or its logs were cleared, only older records are affected.",
    ),
  ];
}

function horizonsOfLogs(nodes: NodeLogs[], lifetime: Observed<number | null>): Horizon[] {
  const retentionMs = valueOf(lifetime);
  const none = lifetime.ok ? "No TTL was found." : "The TTL could not be read.";
  const kept = retentionMs === null ? none : `The logs' shortest TTL is ${formatDuration(retentionMs)}.`;
  return nodes.flatMap(({ node: name, queryLogSinceMs, partLogSinceMs, archive }) =>
    (["query_log", "part_log"] as const).map((of) => {
      const sinceMs = of === "query_log" ? queryLogSinceMs : partLogSinceMs;
      const since = sinceMs === null ? null : new Date(sinceMs).toISOString();
      const table = archive?.[of === "query_log" ? "query" : "part"];
      const from = table === undefined || table === `system.${of}` ? "" : `From ${table}. `;
      return { of, name, since, retentionMs, detail: `${from}${since === null ? "It is empty. " : ""}${kept}` };
    }),
  );
}

/** Warns where the topic holds records, now or once it has filled, whose inserts the logs no longer show. */
function judgeReach(
  topic: { name: string; oldestMs: number | null; retentionMs: number | null },
  logs: { nodes: NodeLogs[]; lifetimeMs: number | null },
  { identity, watch }: Pick<Pipeline, "identity" | "watch">,
  nowMs: number,
): Judgement {
  const starts = logs.nodes.flatMap((log) => [log.queryLogSinceMs ?? nowMs, log.partLogSinceMs ?? nowMs]);
  const sinceMs = greatest(starts) ?? nowMs;
  const age = (ms: number): string => formatDuration(Math.max(0, nowMs - ms));
  const { name, oldestMs, retentionMs } = topic;
  const keeps = retentionMs === null ? "with no limit of age" : `for ${formatDuration(retentionMs)}`;
  const shortfall =
    logs.lifetimeMs !== null && logs.lifetimeMs < (retentionMs ?? Infinity)
      ? `ClickHouse keeps its logs for ${formatDuration(logs.lifetimeMs)}, and \`${name}\` keeps records ${keeps}.`
      : oldestMs !== null && oldestMs < sinceMs
        ? `ClickHouse's logs go back ${age(sinceMs)} on every node, and \`${name}\` goes back ${age(oldestMs)}.`
        : null;
  if (shortfall === null) return { detail: "The logs go back as far as the topic." };
  const older = identity
    ? "For older records a run has only the look-up of ids, and cannot say why one is missing."
    : "For older records a run cannot tell.";
  const ways = [
    KEEP_THE_LOGS,
    watch
      ? "`watch` stores what the logs show from its first check on."
      : "Or turn on `watch`, which stores what the logs show.",
    ...(identity ? [] : ["An `identity` also helps."]),
  ];
  return { faults: [warning(`${shortfall} ${older}`, ways.join(" "))] };
}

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
  const partLog = grants.logTable("part");
  const bothLogs = [grants.logTable("query"), partLog];
  if (!facts.nodes.ok) {
    findings.notTried(Object.values(LOG_CHECKS), "No node answered the roll call.");
    return;
  }
  await readFlushedSpans(examination);
  const hasIdentity = examination.scope.identity !== null;
  // Without the connector's tokens, a run does not rest on the logs.
  const goesByLogs = examination.pipeline.consumer.connect !== null || !hasIdentity;
  const stale = goesByLogs ? staleLogFaults(facts, hasIdentity) : [];
  await grants.check(LOG_CHECKS.logs, facts.logs, bothLogs, () => stale);
  // A log that has stopped is the cause of whatever it lacks.
  const unlessStale = (faults: Fault[]): Fault[] => (stale.length > 0 || !goesByLogs ? stale : faults);
  await examineReach(examination, oldestRecordMs);

  const subject = ledgerSubject(examination);
  const table = valueOf(facts.table);
  if (!subject || !table) return;
  const ranges = await readRanges(clickhouse, subject);
  await grants.check(LOG_CHECKS.ledger, ranges, bothLogs, (read) => unlessStale(ledgerFaults(examination, read)));
  const anySpan = [{ partition: 0, start: 0n, end: 1n }];
  const inserts = await listAttempts(clickhouse, { subject, touching: anySpan }, "Single inserts");
  await grants.check(LOG_CHECKS.inserts, inserts, bothLogs);
  // The two logs are flushed apart, so a part that is newer than query_log's last row may yet be explained.
  const flushedMs = least(logsOfHolders(facts).map(({ queryLogUntilMs }) => queryLogUntilMs)) ?? subject.untilMs;
  const arrivals = await readArrivals(clickhouse, subject.storage, { ...subject, untilMs: flushedMs });
  const unlogged = await readUnloggedParts(clickhouse, subject.storage, subject, replicaPathsOf(facts));
  await grants.check(LOG_CHECKS.parts, arrivals, bothLogs, (read) =>
    unlessStale(unexplainedPartFaults(facts, read, hasIdentity)),
  );
  await grants.check(LOG_CHECKS.unlogged, unlogged, [partLog, system("parts")], (read) =>
    unlessStale(unloggedPartFaults(facts, read, hasIdentity)),
  );
  const removals = await readRemovals(clickhouse, table, subject);
  await grants.check(LOG_CHECKS.removals, removals, [...bothLogs, system("mutations")]);
  const detached = await readDetachedParts(clickhouse, table.storage, replicaPathsOf(facts), subject);
  // A run needs these only after a restart, or while no replica has a part, which is too late to find them denied.
  await grants.check(LOG_CHECKS.detached, detached, [system("detached_parts")]);
  if (table.fedByView)
    await grants.check(SOME_SINKS.views, await readViewRuns(clickhouse, subject), [grants.logTable("views")]);
  if (valueOf(facts.connectorSettings)?.insertsAsync) {
    const read = await readAsyncInserts(clickhouse, subject, anySpan, { fromMs: subject.untilMs - 60_000, toMs: null });
    await grants.check(SOME_SINKS.async, read, [...bothLogs, grants.logTable("async")]);
  }
}

/** On an idle node the newest row is old until doctor's own queries have been flushed. */
async function readFlushedSpans({ clickhouse, facts, recorder }: TableExamination): Promise<void> {
  const deadline = performance.now() + LONGEST_FLUSH_WAIT_MS;
  facts.logs = await readLogSpans(clickhouse, facts.nodes);
  while (staleLogs(facts).length > 0 && performance.now() < deadline) {
    await recorder.pause(FLUSH_POLL_MS);
    recorder.forget(facts.logs);
    facts.logs = await readLogSpans(clickhouse, facts.nodes);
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
