import type { Facts } from "@/lib/model/facts";
import type { CoverageGap, NodeLogs } from "@/lib/model/facts/ledger";
import type { RowsFound } from "@/lib/model/facts/records";
import type { TableName } from "@/lib/model/facts/table";
import { greatest, sumOf } from "@/lib/model/grouping";
import { evidenceOf, gap, valueOf, type Gap } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { formatInstant } from "@/lib/wording/time";
import { replicasUnheard, shardsIn } from "../table/replicas";

/** It hides the inserts of records that were produced before `untilMs`. */
type TimedCoverageGap = CoverageGap & { untilMs: number };

/** A managed service may fix the logs' TTL, and a replaced node takes its logs with it. */
export const KEEP_THE_LOGS =
  "Copy query_log and part_log with a materialized view, and name the copies in the connection's `logs`. On a server of your own, a longer TTL on them also works.";

const unreadable = ({ reason, remedy, evidence }: Gap): CoverageGap => ({
  kind: "unreadable",
  reason,
  remedy,
  evidence,
});

/** A node without the table cannot have written to it, so its logs do not matter. */
export function logsOfHolders(facts: Facts): NodeLogs[] {
  const holders = valueOf(facts.table)?.holders ?? [];
  return (valueOf(facts.logs) ?? []).filter(({ node }) => holders.length === 0 || holders.includes(node));
}

export function queryLogsCaughtUp(facts: Facts): boolean {
  const clocks = new Map(valueOf(facts.nodes)?.answered.map((node) => [node.name, node.nowMs]));
  return logsOfHolders(facts).every((log) => (log.queryLogUntilMs ?? 0) >= (clocks.get(log.node) ?? Infinity));
}

/** Why a row could exist and still not be seen from here. */
export function reachDoubt(facts: Facts): RowsFound["doubt"] {
  const { shortfall, remedy = "Bring the node back and run again: the rows may be on it." } =
    valueOf(facts.nodes) ?? {};
  if (shortfall) return { reason: shortfall, remedy };
  if (!valueOf(facts.table)?.engine.startsWith("Replicated") || !replicasUnheard(facts)) return null;
  const shards = shardsIn(facts);
  if (shards.length > 0 && shards.every((heard) => heard.some((replica) => !replica.behind))) return null;
  return {
    reason:
      "The replica that answered is behind or read-only, or its state could not be read, so another may have the rows.",
    remedy: "Set the connection's `cluster` to one that holds every replica, and grant SELECT on system.replicas.",
  };
}

/** The connector inserts into another table, and nothing that is known leads from there to this one. */
export function takesUnknownRoute({ target: { landing, table: named }, table, route }: Facts): boolean {
  const shape = valueOf(table);
  const isLanding = (name: TableName | null): boolean =>
    name?.database === landing?.database && name?.table === landing?.table;
  return (
    landing !== null &&
    !route.ok &&
    shape !== null &&
    !shape.fedByView &&
    !shape.distributed &&
    !isLanding(shape.storage) &&
    !isLanding(named)
  );
}

/** A Buffer table flushes on its own, so no part is under the insert that brought its rows. */
export const hasBuffer = ({ route }: Facts): boolean =>
  valueOf(route)?.hops.some(({ kind, isOnTheWay }) => kind === "buffer" && isOnTheWay) ?? false;

/** Why nothing in the logs can be taken for this topic's batch, however whole they are. */
export function ledgerUnfit({ table, connectorSettings }: Facts): Gap | null {
  const { namesakes = [], splitsDatabase } = valueOf(connectorSettings) ?? {};
  // Topics that are split by database have other tables, whose inserts are not read.
  if (!splitsDatabase && (namesakes === null || namesakes.length > 0)) {
    return gap(
      `A router ${namesakes ? "gives" : "may give"} other topics the same name in the sink, so a token does not say whose offsets it names.`,
      "With an `identity`, the ids decide. Give each topic a name of its own, and send them to one table with `topic2TableMap`: one topic's batch can be deduplicated against another's.",
      connectorSettings.evidence,
    );
  }
  // Half a batch on two replicas makes as many rows in the logs as a whole one.
  if (!valueOf(table)?.unreplicatedCopies) return null;
  return gap(
    "The Distributed table writes to replicas that do not replicate, so the rows in the logs cannot be counted against a batch.",
    "With an `identity`, the ids decide. To have the logs decide too, use ReplicatedMergeTree with `internal_replication`.",
    table.evidence,
  );
}

/** What keeps the ledger from seeing the whole of the cluster, whatever the time. */
export function ledgerOutage(facts: Facts): CoverageGap | null {
  for (const fact of [facts.nodes, facts.table, facts.logs, facts.ledger, facts.arrivals]) {
    if (!fact.ok) return unreadable(fact);
  }
  const { shortfall, remedy: mends } = valueOf(facts.nodes) ?? {};
  if (shortfall) {
    const remedy = mends ?? "Bring the node back and run again: its logs and rows cannot be seen without it.";
    return { kind: "nodes", reason: shortfall, remedy, evidence: facts.nodes.evidence };
  }
  if (takesUnknownRoute(facts)) {
    const [landing, named] = [facts.target.landing, facts.target.table].map(
      (name) => `\`${name?.database ?? ""}.${name?.table ?? ""}\``,
    );
    return {
      kind: "incomplete",
      reason: `The connector writes to ${landing ?? ""} and the config names ${named ?? ""}. No view or Distributed table is known to lead from one to the other.`,
      remedy: "Correct `sink.database` and `sink.table`, or leave them out to use the connector's.",
      evidence: evidenceOf(facts.connectorSettings, facts.table),
    };
  }
  if (!replicasUnheard(facts)) return null;
  if (!facts.replicas.ok && valueOf(facts.table)?.engine.startsWith("Replicated")) return unreadable(facts.replicas);
  return {
    kind: "nodes",
    reason: "The table has replicas whose logs were not read, and only the replica that takes an insert logs it.",
    remedy:
      "Set the connection's `cluster` to one that holds every replica. Remove one that is gone for good with `SYSTEM DROP REPLICA`.",
    evidence: evidenceOf(facts.replicas, facts.nodes),
  };
}

/** When the table was created, if that is within the time that the ledger searched. */
function createdWithinSearch(facts: Facts): number | null {
  const [table, partitions, arrivals] = [valueOf(facts.table), valueOf(facts.tablePartitions), valueOf(facts.arrivals)];
  if (!table?.exists || !partitions || !arrivals) return null;
  // Its time is in whole seconds, and an ALTER moves it too, which is why the rows are counted as well.
  const createdMs = table.changedMs + 999;
  const allLogged = sumOf(partitions, (partition) => partition.rows) <= sumOf(arrivals, (arrival) => arrival.rows);
  return allLogged && (valueOf(facts.ledger)?.sinceMs ?? Infinity) <= createdMs ? createdMs : null;
}

function horizon(facts: Facts, zone: string): TimedCoverageGap | null {
  const [youngest] = logsOfHolders(facts).toSorted(
    (a, b) => (b.queryLogSinceMs ?? Number.MAX_VALUE) - (a.queryLogSinceMs ?? Number.MAX_VALUE),
  );
  if (!youngest) return null;
  const sinceMs = youngest.queryLogSinceMs;
  // Nothing can have been written to a table before it existed, however old the records say they are.
  if ((sinceMs ?? Infinity) <= (createdWithinSearch(facts) ?? 0)) return null;
  const reach =
    sinceMs === null ? "is empty" : `goes back only to ${formatInstant(sinceMs, zone, { seconds: true })} ${zone}`;
  return {
    kind: "horizon",
    untilMs: sinceMs ?? Infinity,
    reason: `${youngest.archive?.query ?? `system.query_log on ${youngest.node}`} ${reach}, so the inserts of older records are past its horizon.`,
    remedy: youngest.archive
      ? `Keep ${youngest.archive.query} and ${youngest.archive.part} for as long as the topic keeps its records.`
      : KEEP_THE_LOGS,
    evidence: facts.logs.evidence,
  };
}

function unloggedHole({ unloggedParts, logs }: Facts): TimedCoverageGap | null {
  if (!unloggedParts.ok) return { ...unreadable(unloggedParts), untilMs: Infinity };
  const { lastMs, downloaded } = unloggedParts.value;
  if (lastMs === null) return null;
  const archive = valueOf(logs)?.[0]?.archive;
  const hole = { kind: "incomplete", untilMs: lastMs, evidence: unloggedParts.evidence } as const;
  if (archive) {
    const reason = `The table has parts that ${archive.part} knows nothing of: it lags, has holes, lacks a node or is younger than they are.`;
    return { ...hole, reason, remedy: archive.remedy };
  }
  if (downloaded) {
    const reason =
      "A replica downloaded parts that no node logged as written. A replica that is retired or replaced takes its logs with it.";
    const remedy = "Copy query_log and part_log into replicated tables, and name those in the connection's `logs`.";
    return { ...hole, reason, remedy };
  }
  const reason =
    "The table has parts that system.part_log knows nothing of. A server that is killed keeps its parts and loses its last log rows.";
  return { ...hole, reason, remedy: "Check whether a node restarted, or its logs were cleared." };
}

/** Only a connector's config says which table takes the inserts. */
function isSeenOnlyThroughView({ target, table }: Facts): boolean {
  const shape = valueOf(table);
  return target.landing === null && shape?.fedByView === true && target.table?.table === shape.storage.table;
}

function holesInLogs(facts: Facts): (TimedCoverageGap | null)[] {
  const hole = (untilMs: number | null, reason: string, remedy: string, evidence: string[]): TimedCoverageGap | null =>
    untilMs === null ? null : { kind: "incomplete", untilMs, reason, remedy, evidence };
  const always = (applies: boolean): number | null => (applies ? Infinity : null);
  const ledger = valueOf(facts.ledger);
  const settings = valueOf(facts.connectorSettings);
  const archive = valueOf(facts.logs)?.[0]?.archive;
  const silent = ledger?.anyInsert === false;
  const skipsTable = valueOf(facts.table)?.exists === false && settings?.skipsMissingTable === true;
  return [
    hole(
      always(settings?.sendsTokens === false),
      "The connector's inserts do not name their offsets in `insert_deduplication_token`.",
      "Turn `ignorePartitionsWhenBatching` off, and set no token in `clickhouseSettings`.",
      facts.connectorSettings.evidence,
    ),
    hole(
      greatest((valueOf(facts.arrivals) ?? []).map((arrival) => arrival.lastUnexplainedMs)),
      `The table received parts that no logged insert with a token accounts for: ${archive ? `${archive.query} has holes, ` : ""}query logging is off or sampled, asynchronous inserts cannot be traced, or something else writes to the table.`,
      `If another writer explains them, there is nothing to mend. Otherwise, for the sink's user set \`log_queries=1\`, \`log_query_settings=1\` and \`log_queries_probability=1\`.${archive ? ` ${archive.remedy}` : ""}`,
      facts.arrivals.evidence,
    ),
    unloggedHole(facts),
    hole(
      greatest((valueOf(facts.removals) ?? []).map(({ kind, atMs }) => (kind === "lost-part" ? atMs : null))),
      "The table has lost a part. It may have been written on a replica whose logs are gone too.",
      "See system.detached_parts, and `lost_part_count` in system.replicas.",
      facts.removals.evidence,
    ),
    hole(
      always(!queryLogsCaughtUp(facts) && !ledger?.atRest),
      `${archive?.query ?? "A node's query_log"} had not caught up with the start of this run, so the newest inserts may be missing from it.`,
      archive?.remedy ??
        "Run again. If it persists, turn `log_queries` on for Rowtrace's user, or flush the logs at least every 7.5 s.",
      facts.logs.evidence,
    ),
    hole(
      always(isSeenOnlyThroughView(facts)),
      "An insert is found only if it ran the view that feeds the table, so one that came while the view was away would not show.",
      "Set `sink.table` to the table that the consumer inserts into, and check that one.",
      facts.table.evidence,
    ),
    hole(
      always(ledger?.attemptsComplete === false),
      "There are too many irregular inserts to list.",
      "Investigate a shorter window.",
      facts.ledger.evidence,
    ),
    hole(
      always(silent && !skipsTable),
      "The logs hold no insert at all from this topic into this table.",
      "Check that the pipeline names the server and the table that the consumer writes to.",
      facts.ledger.evidence,
    ),
  ];
}

/** For a record produced at some time: why its insert could be missing from the logs, or null if it could not. */
export function coverageGapFinder(facts: Facts, zone: string): (producedMs: number) => CoverageGap | null {
  const outage = ledgerOutage(facts);
  if (outage) return () => outage;
  const spots = [horizon(facts, zone), ...holesInLogs(facts)].filter((spot) => spot !== null);
  return (producedMs) => spots.find((spot) => producedMs < spot.untilMs) ?? null;
}

/** When the table came to be, if the logs have seen every row that it ever got. Otherwise null. */
export function loggedLifeStartMs(facts: Facts): number | null {
  const createdMs = createdWithinSearch(facts);
  return createdMs !== null && coverageGapFinder(facts, "UTC")(createdMs) === null ? createdMs : null;
}

/** Whether the route has looked for the records' rows in the table. */
export function isTraced({ hops }: Facts): boolean {
  for (const { table } of valueOf(hops)?.traces.values() ?? []) if (table && table.says !== "unsure") return true;
  return false;
}

/** A plain consumer's inserts name no offsets. That is no fault of the logs, and the ids decide in their place. */
export function goesByIds({ connector, identity }: Scope, facts: Facts): boolean {
  const isSilent = connector === null && valueOf(facts.ledger)?.anyInsert === false;
  return (identity !== null || isTraced(facts)) && (isSilent || hasBuffer(facts)) && !ledgerOutage(facts);
}
