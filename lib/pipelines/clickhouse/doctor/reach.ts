import type { Horizon } from "@/lib/model/checkup";
import type { NodeLogs } from "@/lib/model/facts/ledger";
import { greatest } from "@/lib/model/grouping";
import { valueOf, type Observed } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import { KEEP_THE_LOGS } from "../ledger/coverage-gaps";
import { formatDuration } from "@/lib/wording/time";
import { warning, type Judgement } from "@/lib/core/doctor/findings";

export function horizonsOfLogs(nodes: NodeLogs[], lifetime: Observed<number | null>): Horizon[] {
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
export function judgeReach(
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
