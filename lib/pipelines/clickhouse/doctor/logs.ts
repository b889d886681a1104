import { subjectsOf, warning, type Fault, type Judgement } from "@/lib/core/doctor/findings";
import type { Horizon } from "@/lib/model/checkup";
import type { Facts } from "@/lib/model/facts";
import type { NodeLogs, PartArrivals, UnloggedParts } from "@/lib/model/facts/ledger";
import { greatest, least } from "@/lib/model/grouping";
import { valueOf, type Observed } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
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
import { system, type FaultsIn, type TableExamination } from "./grants";

// Two of ClickHouse's flushes, at their default interval.
const FLUSHED_WITHIN_MS = 15_000;

const instead = ({ identity }: Scope): string =>
  `A run then cannot prove from the logs that a batch was dropped${identity ? ", and goes by ids alone" : ""}.`;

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

function staleLogFaults({ scope, facts }: TableExamination): Fault[] {
  return staleLogs(facts).map(({ log: { node, archive }, behindMs }) => {
    const name = archive ? `\`${archive.query}\`` : `query_log on ${node}`;
    const state =
      behindMs === null ? `${name} is empty.` : `The newest row of ${name} is ${formatDuration(behindMs)} old.`;
    return {
      ...warning(
        `${state} ${instead(scope)}`,
        archive?.remedy ?? "Turn `log_queries` on for Rowtrace's user, and flush the logs at least every 7.5 s.",
      ),
      key: `stale ${name} ${String(scope.identity !== null)}`,
    };
  });
}

/** Only for a consumer that names its batches. Another's parts are never explained. */
function unexplainedPartFault({ scope, facts }: TableExamination, arrivals: PartArrivals[]): Fault | null {
  if (!valueOf(facts.connectorSettings)?.sendsTokens) return null;
  if (arrivals.every(({ lastUnexplainedMs }) => lastUnexplainedMs === null)) return null;
  const archive = valueOf(facts.logs)?.[0]?.archive;
  return warning(
    `The table has lately got parts that no logged insert of the connector accounts for. ${instead(scope)}`,
    `If something else writes to it, there is nothing to mend. Otherwise, for the connector's user set \`log_queries=1\`, \`log_query_settings=1\` and \`log_queries_probability=1\`.${archive ? ` ${archive.remedy}` : ""}`,
  );
}

function unloggedPartFault({ scope, facts }: TableExamination, parts: UnloggedParts): Fault | null {
  if (parts.lastMs === null || parts.mayAwaitFlush) return null;
  const archive = valueOf(facts.logs)?.[0]?.archive;
  return warning(
    `The table has recent parts that \`${archive?.part ?? "system.part_log"}\` knows nothing of. ${instead(scope)}`,
    archive?.remedy ??
      "If a node was restarted or replaced, or its logs were cleared, only older records are affected.",
  );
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
function judgeReach(examination: TableExamination, oldestMs: number | null, lifetimeMs: number | null): Judgement {
  const { facts, pipeline } = examination;
  const { nowMs } = facts;
  const starts = logsOfHolders(facts).flatMap((log) => [log.queryLogSinceMs ?? nowMs, log.partLogSinceMs ?? nowMs]);
  const sinceMs = greatest(starts) ?? nowMs;
  const age = (ms: number): string => formatDuration(Math.max(0, nowMs - ms));
  const [name, retentionMs] = [facts.target.topic ?? "", valueOf(facts.topicSettings)?.retentionMs ?? null];
  const keeps = retentionMs === null ? "with no limit of age" : `for ${formatDuration(retentionMs)}`;
  const shortfall =
    lifetimeMs !== null && lifetimeMs < (retentionMs ?? Infinity)
      ? `ClickHouse keeps its logs for ${formatDuration(lifetimeMs)}, and \`${name}\` keeps records ${keeps}.`
      : oldestMs !== null && oldestMs < sinceMs
        ? `ClickHouse's logs go back ${age(sinceMs)} on every node, and \`${name}\` goes back ${age(oldestMs)}.`
        : null;
  if (shortfall === null) return { detail: "The logs go back as far as the topic." };
  const older = pipeline.identity
    ? "For older records a run has only the look-up of ids, and cannot say why one is missing."
    : "For older records a run cannot tell.";
  const ways = [
    KEEP_THE_LOGS,
    pipeline.watch
      ? "`watch` stores what the logs show from its first check on."
      : "Or turn on `watch`, which stores what the logs show.",
    ...(pipeline.identity ? [] : ["An `identity` also helps."]),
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
  // Without the connector's tokens, a run does not rest on the logs.
  const goesByLogs = examination.pipeline.consumer.connect !== null || examination.scope.identity === null;
  const stale = goesByLogs ? staleLogFaults(examination) : [];
  await grants.check(LOG_CHECKS.logs, facts.logs, bothLogs, () => stale);
  // A log that has stopped is the cause of whatever it lacks.
  function unlessStale<T>(faultIn: (examination: TableExamination, answer: T) => Fault | null): FaultsIn<T> {
    return (answer) => (stale.length > 0 || !goesByLogs ? stale : [faultIn(examination, answer) ?? []].flat());
  }
  await examineReach(examination, oldestRecordMs);

  const subject = ledgerSubject(examination);
  const table = valueOf(facts.table);
  if (!subject || !table) return;
  const ranges = await readRanges(clickhouse, subject);
  await grants.check(LOG_CHECKS.ledger, ranges, bothLogs, unlessStale(ledgerFault));
  const anySpan = [{ partition: 0, start: 0n, end: 1n }];
  const inserts = await listAttempts(clickhouse, { subject, touching: anySpan }, "Single inserts");
  await grants.check(LOG_CHECKS.inserts, inserts, bothLogs);
  // The two logs are flushed apart, so a part that is newer than query_log's last row may yet be explained.
  const flushedMs = least(logsOfHolders(facts).map(({ queryLogUntilMs }) => queryLogUntilMs)) ?? subject.untilMs;
  const arrivals = await readArrivals(clickhouse, subject.storage, { ...subject, untilMs: flushedMs });
  const unlogged = await readUnloggedParts(clickhouse, subject.storage, subject, replicaPathsOf(facts));
  await grants.check(LOG_CHECKS.parts, arrivals, bothLogs, unlessStale(unexplainedPartFault));
  await grants.check(LOG_CHECKS.unlogged, unlogged, [partLog, system("parts")], unlessStale(unloggedPartFault));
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
function ledgerFault({ scope, facts }: TableExamination, { written, irregular }: LedgerRanges): Fault | null {
  const settings = valueOf(facts.connectorSettings);
  if (!settings || !valueOf(facts.table)?.exists) return null;
  const instead = scope.identity
    ? "A run then looks every record up by its id."
    : "Without `identity`, a run then cannot tell.";
  const unfit = ledgerUnfit(facts);
  if (unfit) return warning(`${unfit.reason} ${instead}`, unfit.remedy);
  if (!settings.sendsTokens) {
    const fix = "Take `insert_deduplication_token` and `ignorePartitionsWhenBatching` out of the connector's config.";
    return warning(`The connector does not name its batches' offsets in its inserts. ${instead}`, fix);
  }
  const committed = valueOf(facts.commits)?.[0]?.committed;
  const consumed = valueOf(facts.bounds)?.partitions.some(
    ({ partition, windowStart, windowEnd }) =>
      windowStart < windowEnd && (committed?.get(partition) ?? 0n) >= windowEnd,
  );
  if (!consumed || written.length + irregular.length > 0) return null;
  return warning(
    `The connector has lately consumed \`${facts.target.topic ?? ""}\`, and query_log has no insert from it. ${instead}`,
    "Set the connection's `cluster` so that every node is read, and keep `log_queries` on for the connector's user.",
  );
}

async function examineReach(examination: TableExamination, oldestRecordMs: number | null): Promise<void> {
  const { clickhouse, facts, findings } = examination;
  if (!facts.logs.ok) {
    findings.notTried([LOG_CHECKS.reach], "The logs could not be read.");
    return;
  }
  const lifetime = await readLogLifetime(clickhouse);
  findings.horizons.push(...horizonsOfLogs(facts.logs.value, lifetime));
  if (!lifetime.ok) findings.read(LOG_CHECKS.reach, lifetime);
  else if (!facts.topicSettings.ok || !facts.bounds.ok)
    findings.notTried([LOG_CHECKS.reach], "How far back the topic goes is not known.");
  else findings.judged(LOG_CHECKS.reach, judgeReach(examination, oldestRecordMs, lifetime.value), facts.logs, lifetime);
}
