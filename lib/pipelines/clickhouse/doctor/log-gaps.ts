import { warning, type Fault } from "@/lib/core/doctor/findings";
import type { Facts } from "@/lib/model/facts";
import type { NodeLogs, PartArrivals, UnloggedParts } from "@/lib/model/facts/ledger";
import { valueOf } from "@/lib/model/observed";
import { formatDuration } from "@/lib/wording/time";
import { logsOfHolders } from "../ledger/coverage-gaps";

// Two of ClickHouse's flushes, at their default interval.
const FLUSHED_WITHIN_MS = 15_000;

const instead = (hasIdentity: boolean): string =>
  `A run then cannot prove from the logs that a batch was dropped${hasIdentity ? ", and goes by ids alone" : ""}.`;

/** The logs that have stood still for longer than a flush takes, with how long. Null for one that is empty. */
export function staleLogs(facts: Facts): { log: NodeLogs; behindMs: number | null }[] {
  const clocks = new Map(valueOf(facts.nodes)?.answered.map(({ name, nowMs }) => [name, nowMs]));
  return logsOfHolders(facts)
    .map((log) => ({
      log,
      behindMs: log.queryLogUntilMs === null ? null : (clocks.get(log.node) ?? facts.nowMs) - log.queryLogUntilMs,
    }))
    .filter(({ behindMs }) => behindMs === null || behindMs > FLUSHED_WITHIN_MS);
}

export function staleLogFaults(facts: Facts, hasIdentity: boolean): Fault[] {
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
export function unexplainedPartFaults(facts: Facts, arrivals: PartArrivals[], hasIdentity: boolean): Fault[] {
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

export function unloggedPartFaults(facts: Facts, parts: UnloggedParts, hasIdentity: boolean): Fault[] {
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
