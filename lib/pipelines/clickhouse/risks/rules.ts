import { code } from "@/lib/core/phrases";
import { timeType } from "@/lib/kafka/identity/column-type";
import { greatest } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import type { RiskCheck } from "@/lib/model/risk";
import { lifetimeMs } from "@/lib/model/ttl";
import { listed } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";
import { KEEP_THE_LOGS } from "../ledger/coverage-gaps";
import { Placement } from "../table/placement";
import { CONNECTOR_RISKS } from "./connector-rules";
import { DURABILITY_RISKS } from "./durability-rules";
import { KAFKA_TABLE_RISKS } from "./kafka-table-rules";
import { high, medium, unknown, type Risk, type Setup } from "./risk";

// A loss in the night is noticed in the morning.
const TIME_TO_NOTICE_MS = 86_400_000;

const STORAGE_RISKS: Risk[] = [
  {
    id: "risk.folds-ids",
    meaning: "The engine folds rows by a sorting key that lacks a column of `identity`.",
    title: "The table keeps a row for each id",
    needs: ({ table }) => [table],
    judge: ({ scope, table }) => {
      const { engine = "", sortingKey = [] } = valueOf(table) ?? {};
      if (!/Replacing|Collapsing/.test(engine)) return null;
      if (!scope.identity)
        return unknown({
          reason: `${engine} folds rows, and nothing says which are versions of one.`,
          remedy: "Give the pipeline an `identity`.",
        });
      const unsorted = scope.identity.filter(({ column }) => !sortingKey.includes(column));
      if (unsorted.length === 0) return null;
      return high(
        `${engine} keeps one row for each sorting key, and that lacks ${listed(unsorted.map(({ column }) => code(column)))}. Records with different ids are folded into one.`,
        "Make a table whose ORDER BY has the identity's columns. If such records are versions of one row, set `identity` to the sorting key.",
      );
    },
  },
  {
    id: "risk.short-ttl",
    meaning: "The table's TTL can delete a row within a day.",
    title: "Rows last long enough to be read",
    needs: ({ table }) => [table],
    judge: ({ table }) => {
      const ttl = valueOf(table)?.ttl;
      if (!ttl || (lifetimeMs(ttl) ?? 0) >= TIME_TO_NOTICE_MS) return null;
      return medium(
        `The table's TTL, ${code(ttl)}, can delete a row within a day. A late or replayed record may be gone as soon as it is written.`,
        "Lengthen it, or point the pipeline at the table that keeps the rows.",
      );
    },
  },
  {
    id: "risk.short-retention",
    meaning: "The topic keeps its records for less than a day.",
    title: "The topic outlasts an outage",
    needs: ({ topicSettings }) => [topicSettings],
    judge: ({ topicSettings }) => {
      const retentionMs = valueOf(topicSettings)?.retentionMs ?? Infinity;
      if (retentionMs >= TIME_TO_NOTICE_MS) return null;
      return high(
        `The topic keeps its records for ${formatDuration(retentionMs)}. A consumer that is down for longer loses them, and so does a replay that comes later.`,
        "Raise `retention.ms` to a few days.",
      );
    },
  },
  {
    id: "risk.unclean-election",
    meaning: "A replica that is out of sync may become leader.",
    title: "Only a replica that is in sync can lead",
    needs: ({ topicSettings }) => [topicSettings],
    judge: ({ topicSettings }) =>
      valueOf(topicSettings)?.uncleanElection
        ? high(
            "A replica that is behind can become leader, which deletes the acknowledged records that it lacks.",
            "Set `unclean.leader.election.enable=false` on the topic.",
          )
        : null,
  },
  {
    id: "risk.no-deduplication",
    meaning: "The table remembers no tokens. It cannot say whether a window that is set is long enough.",
    title: "A repeated batch is deduplicated",
    needs: ({ table, deduplicationWindow }) => [table, deduplicationWindow],
    judge: ({ table, deduplicationWindow }) => {
      if (valueOf(deduplicationWindow) !== 0) return null;
      const setting = `${valueOf(table)?.replicated ? "" : "non_"}replicated_deduplication_window`;
      return medium(
        "The table remembers no tokens, so a batch that is sent again after a timeout or a restart is written twice.",
        `Run ${code(`ALTER TABLE … MODIFY SETTING ${setting} = 1000`)}, with a number above the batches that it gets in a few minutes.`,
      );
    },
  },
  {
    id: "risk.log-retention",
    meaning:
      "The logs' TTL is shorter than the topic's retention, or the topic has records older than the logs. It cannot tell a trimmed log from a young server.",
    title: "ClickHouse's logs last as long as the topic",
    needs: ({ topicSettings, logs, logLifetimeMs, outlivesLogs }) => [logLifetimeMs, topicSettings, logs, outlivesLogs],
    judge: ({ topicSettings, logs, logLifetimeMs, outlivesLogs, nowMs }) => {
      const retentionMs = valueOf(topicSettings)?.retentionMs ?? null;
      const keptMs = valueOf(logLifetimeMs);
      const archive = valueOf(logs)?.[0]?.archive;
      const fix = archive ? `Lengthen the TTL of ${archive.query} and ${archive.part} on every node.` : KEEP_THE_LOGS;
      const effect = "A loss that is noticed later can still be replayed, but only a check of every id can find it.";
      if (keptMs !== null && keptMs < (retentionMs ?? Infinity)) {
        const kept = retentionMs === null ? "without a limit" : `for ${formatDuration(retentionMs)}`;
        return medium(
          `The logs keep ${formatDuration(keptMs)}, and the topic keeps its records ${kept}. ${effect}`,
          fix,
        );
      }
      // Managed services trim the logs by other means than a TTL.
      if (!valueOf(outlivesLogs)) return null;
      const sinceMs = greatest((valueOf(logs) ?? []).map((log) => log.queryLogSinceMs ?? nowMs)) ?? nowMs;
      return medium(
        `query_log goes back ${formatDuration(Math.max(0, nowMs - sinceMs))}, and the topic holds older records. ${effect}`,
        fix,
      );
    },
  },
  {
    id: "risk.server-zone",
    meaning: "The partition key cuts a column with no zone into days. It cannot compare the nodes' zones.",
    title: "The partition key does not depend on the server's zone",
    needs: ({ table }) => [table],
    judge: ({ table }) => {
      const { partitionKey = "", columns = {}, serverZone: zone = "" } = valueOf(table) ?? {};
      const names = new Set([...partitionKey.matchAll(/`([^`]+)`|[\w.]+/g)].map(([word, quoted]) => quoted ?? word));
      const zoneless = Object.entries(columns).filter(([name, declared]) => {
        const type = timeType(declared);
        return names.has(name) && type?.zone === null && !type.dateOnly;
      });
      const calendar = /\bto(YYYY|Date|StartOf|Monday|Year|Month|Day|Hour|Week)|\b(date_?trunc|formatDateTime)/i.test(
        partitionKey,
      );
      if (zoneless.length === 0 || !calendar || /'(UTC|\w+\/[\w/+-]+)'/.test(partitionKey)) return null;
      return medium(
        `${code(partitionKey)} cuts ${listed(zoneless.map(([name]) => code(name)))} into days in the zone of whichever server takes the insert, now ${zone}. A node with another zone files the same row under another day.`,
        "Name a zone in the partition key or in the column's type. For the rows already there that takes a new table.",
      );
    },
  },
  {
    id: "risk.zones-differ",
    meaning: "The table and the pipeline reckon days differently.",
    title: "The table and the pipeline agree on days",
    needs: ({ table }) => [table],
    judge: ({ scope, table, nowMs }) => {
      const placement = Placement.of(scope, valueOf(table));
      if (!placement) {
        const remedy = "Set `eventTime` to the record's time field and its date or time column.";
        return unknown({ reason: "The pipeline names no time column of this table.", remedy });
      }
      if (!placement.zonesDiffer(nowMs)) return null;
      return medium(
        `The table reckons days in ${placement.tableZone} and the pipeline in ${scope.timezone}, so for part of each day rows land under another date than people expect.`,
        "Declare the column in the pipeline's zone, or correct the pipeline's `timezone`.",
      );
    },
  },
  {
    id: "risk.tombstones",
    meaning: "The topic is compacted. It cannot say whether it has tombstones.",
    title: "The topic is not compacted",
    needs: ({ topicSettings }) => [topicSettings],
    judge: ({ topicSettings }) =>
      valueOf(topicSettings)?.compacted
        ? medium(
            "The sink writes nothing for a tombstone, so deletes never reach the table. Compaction can also remove a record before it is read or replayed.",
            "Send deletes as records with a flag, and set `min.compaction.lag.ms` above the longest outage that you expect.",
          )
        : null,
  },
  ...DURABILITY_RISKS,
];

export const RISKS: Risk[] = [...CONNECTOR_RISKS, ...KAFKA_TABLE_RISKS, ...STORAGE_RISKS];

// A Kafka table sets no token, and its inserts are in no log.
const NEED_TOKENS = ["risk.no-deduplication", "risk.log-retention"];

function risksOf({ route }: Setup): Risk[] {
  if (!valueOf(route)?.kafkaTable) return [...CONNECTOR_RISKS, ...STORAGE_RISKS];
  return [...KAFKA_TABLE_RISKS, ...STORAGE_RISKS.filter(({ id }) => !NEED_TOKENS.includes(id))];
}

const GRAVITY: RiskCheck["status"][] = ["high", "medium", "unknown", "clear"];

/** Pure. The gravest first. */
export function judgeRisks(setup: Setup): RiskCheck[] {
  return risksOf(setup)
    .filter(({ applies }) => applies?.(setup) ?? true)
    .map(({ id, title, needs, judge }): RiskCheck => {
      const readings = needs(setup);
      const missing = readings.find((reading) => !reading.ok);
      const judgement = (missing ? unknown(missing) : judge(setup)) ?? { status: "clear", detail: "", fix: null };
      return { rule: id, title, ...judgement, evidence: evidenceOf(...readings) };
    })
    .sort((a, b) => GRAVITY.indexOf(a.status) - GRAVITY.indexOf(b.status));
}
