import { code, partitionsPhrase } from "@/lib/core/phrases";
import { couldNotRead, type Rule, type StageDefinition } from "@/lib/core/stage";
import { sumOf } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { minOffset, sizeOf } from "@/lib/model/span";
import { plural } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";
import { configRules } from "../brokers/config-rules";
import { incidentRules } from "../brokers/rules";

const unreadable: Rule = {
  id: "kafka.unreadable",
  isHeadline: true,
  meaning: "The topic's layout, offsets or config could not be read.",
  explains: "unread",
  check: ({ facts }) => {
    if (!facts.layout.ok) return couldNotRead("The topic", facts.layout, "now");
    if (!facts.layout.value.exists) return null;
    if (!facts.bounds.ok) return couldNotRead("The topic's offsets", facts.bounds);
    const { unreadable: partitions } = facts.bounds.value;
    if (partitions[0]) {
      const what = `The offsets of ${partitionsPhrase(partitions)}`;
      const fix = partitions[0].remedy ?? "Run again once they have a leader that answers.";
      const remedy = `${fix} Their records are not in this run's accounting.`;
      return couldNotRead(what, { ok: false, reason: partitions[0].problem, remedy, evidence: facts.bounds.evidence });
    }
    return facts.topicSettings.ok ? null : couldNotRead("The topic's retention", facts.topicSettings, "now");
  },
};

const topicMissing: Rule = {
  id: "kafka.topic-missing",
  meaning: "The cluster has no such topic. It cannot tell a wrong name from a deleted topic.",
  check: ({ facts }) =>
    valueOf(facts.layout)?.exists === false
      ? {
          effect: "unknown",
          when: "now",
          label: "No such topic",
          summary: `The cluster has no topic ${code(facts.target.topic ?? "")}`,
          detail: "Either the name is wrong, or the topic was deleted with its records.",
          nextStep: "Check `kafka.topic` and the connection's `brokers`.",
          evidence: facts.layout.evidence,
        }
      : null,
};

const leaderless: Rule = {
  id: "kafka.leaderless",
  meaning: "A partition has no leader now. It cannot account for that partition. The others still are.",
  behind: ["unread", "undecided", "consequence"],
  cause: "Part of the message queue is out of service.",
  check: ({ facts }) => {
    const partitions = valueOf(facts.layout)?.partitions.filter(({ leader }) => leader === null) ?? [];
    if (partitions.length === 0) return null;
    return {
      effect: "failing",
      when: "now",
      label: `${plural(partitions.length, "partition")} without a leader`,
      summary: `No broker leads ${partitionsPhrase(partitions)}`,
      detail: "Nothing can be written to them or read from them, and producers may be dropping what they cannot send.",
      nextStep: "Bring back a broker that holds one of their in-sync replicas.",
      evidence: facts.layout.evidence,
    };
  },
};

const underReplicated: Rule = {
  id: "kafka.under-replicated",
  meaning:
    "Replicas are out of sync now. It cannot say whether they were during the window, or whether writes succeed where the broker reports no `min.insync.replicas`. Redpanda lists every replica as in sync.",
  cause: "The message queue has too few working copies to accept new records safely.",
  risk: "The message queue has fewer working copies than it should.",
  check: ({ facts }) => {
    const needed = valueOf(facts.topicSettings)?.minInSync;
    const behind = (valueOf(facts.layout)?.partitions ?? []).filter(
      (p) => p.leader !== null && p.inSync.length < p.replicas.length,
    );
    if (behind.length === 0) return null;
    const refusing = behind.filter(
      (p) => needed !== undefined && p.inSync.length < Math.min(needed, p.replicas.length),
    );
    const otherwise =
      needed === undefined
        ? "Whether writes with `acks=all` still succeed is not known, since the broker did not say how many replicas they need."
        : "Writes still succeed, with fewer copies than intended.";
    return {
      effect: refusing.length > 0 ? "failing" : "warning",
      when: "now",
      label: `${plural(behind.length, "partition")} out of sync`,
      summary: `Replicas are out of sync for ${partitionsPhrase(behind)}`,
      detail:
        refusing.length > 0
          ? `Fewer than \`min.insync.replicas\` are left for ${partitionsPhrase(refusing)}, so writes with \`acks=all\` are refused.`
          : otherwise,
      nextStep: "Find out why the missing brokers are down or behind.",
      evidence: evidenceOf(facts.layout, facts.topicSettings),
    };
  },
};

const windowDeleted: Rule = {
  id: "kafka.window-deleted",
  meaning:
    "No record from before the window is left in a partition. It cannot know the timestamps of deleted records. It places them by the times of the inserts, and is unknown without those.",
  caveat: "The oldest records, which the message queue may already have deleted.",
  check: ({ windows, facts }) => {
    const evidence = evidenceOf(facts.bounds, facts.ledgerEdges, facts.topicSettings);
    const unknown = windows.filter(({ head }) => head === "unknown");
    if (unknown.length > 0) {
      return {
        effect: "unknown",
        label: "Window partly deleted",
        summary: `Kafka may have deleted part of the window in ${partitionsPhrase(unknown)}`,
        detail: `No record from before the window is left there, and nothing else shows where the window began.`,
        nextStep: "Start the window after the oldest record that Kafka still holds.",
        evidence,
      };
    }
    const cut = windows.filter(({ start, end, logStart }) => start < minOffset(end, logStart));
    const gone = sumOf(cut, ({ start, end, logStart }) => sizeOf({ start, end: minOffset(end, logStart) }));
    const assumed = windows.filter(({ head }) => head === "assumed");
    if (cut.length + assumed.length === 0) return null;
    return {
      effect: "warning",
      certainty: "inferred",
      label: cut.length > 0 ? `${plural(gone, "offset")} deleted` : "Older records deleted",
      summary:
        cut.length > 0
          ? `Kafka has deleted ${plural(gone, "offset")} of the window`
          : "Kafka has deleted every record from before the window",
      detail:
        cut.length > 0
          ? `In ${partitionsPhrase(cut)} they were placed in the window by the times of the inserts, and only ClickHouse's logs can speak for them.`
          : `In ${partitionsPhrase(assumed)} the deleted records are taken to be older than the window, since retention does not reach it. Records that were deleted by hand before they were read would not show.`,
      nextStep: null,
      evidence,
    };
  },
};

const outOfOrder: Rule = {
  id: "kafka.timestamps-out-of-order",
  meaning:
    "Records stamped inside the window come after one stamped over a minute later. The window was extended to them. It cannot find such records far behind the cut. It reads the next 200 records and the partition's last five.",
  check: ({ facts }) => {
    const partitions = valueOf(facts.bounds)?.partitions.filter(({ extended }) => extended) ?? [];
    if (partitions.length === 0) return null;
    return {
      effect: "warning",
      label: "Timestamps out of order",
      summary: `Timestamps are out of order in ${partitionsPhrase(partitions)}`,
      detail:
        "Records that are stamped inside the window come after one that is stamped later. The window was extended to them, so it also counts the records in between.",
      nextStep: "Check the producers' clocks, or give the topic `message.timestamp.type=LogAppendTime`.",
      evidence: facts.bounds.evidence.toReversed(),
    };
  },
};

const undated: Rule = {
  id: "kafka.undated",
  meaning: "A partition's newest records are stamped before 2001, or over two hours ahead, so no window holds them.",
  check: ({ facts }) => {
    const own = valueOf(facts.bounds)?.partitions.filter((bounds) => bounds.undated) ?? [];
    if (own.length === 0) return null;
    const offsets = own.map(
      ({ partition, logStart, highWatermark }) => `${partition}:${logStart}-${highWatermark - 1n}`,
    );
    return {
      effect: "unknown",
      label: "Timestamps are wrong",
      summary: `The newest records of ${partitionsPhrase(own)} have timestamps that cannot be true`,
      detail:
        "They are unset, in the wrong unit or in the future, so such records fall in no window, and this one may lack some.",
      nextStep: `Check them by offset, with ${code(`--offsets ${offsets.join()}`)}. Then mend the producer, or give the topic \`message.timestamp.type=LogAppendTime\`.`,
      evidence: facts.bounds.evidence.toReversed(),
    };
  },
};

const beforeRetention: Rule = {
  id: "kafka.before-retention",
  meaning:
    "An empty window is older than the topic's retention. It cannot tell a topic that was idle then from one that was recreated since.",
  caveat: "This period itself: the message queue no longer keeps records that old.",
  check: ({ scope, facts, windows }) => {
    const retentionMs = valueOf(facts.topicSettings)?.retentionMs ?? Infinity;
    const empty = windows.length > 0 && windows.every((window) => sizeOf(window) === 0);
    if (!empty || scope.toMs >= facts.nowMs - retentionMs) return null;
    return {
      effect: "warning",
      label: "Older than retention",
      summary: `The window is older than the ${formatDuration(retentionMs)} that the topic keeps`,
      detail: "The topic shows no sign of records from then. It would look the same if it had been recreated since.",
      nextStep: "Compare the table with upstream for that period.",
      evidence: evidenceOf(facts.topicSettings, facts.bounds),
    };
  },
};

export const kafkaStage: StageDefinition = {
  id: "kafka",
  rules: [
    unreadable,
    topicMissing,
    ...incidentRules,
    leaderless,
    underReplicated,
    windowDeleted,
    undated,
    outOfOrder,
    beforeRetention,
    ...configRules,
  ],
  readings: ({ facts }) => [
    facts.layout,
    facts.bounds,
    facts.topicCount,
    facts.silences,
    facts.topicSettings,
    facts.logDirs,
    facts.logHistory,
    facts.records,
    facts.timeMarks,
  ],
  describe: ({ facts }) => {
    const partitions = valueOf(facts.layout)?.partitions ?? [];
    const inSync = partitions.filter((p) => p.leader !== null && p.inSync.length === p.replicas.length).length;
    const settings = valueOf(facts.topicSettings);
    const retentionMs = settings?.retentionMs ?? null;
    const kept = retentionMs === null ? "Records do not expire by age" : `Keeps ${formatDuration(retentionMs)}`;
    const state = valueOf(facts.layout)?.hidesLag ? "with a leader" : "in sync";
    return { headline: `${inSync} of ${plural(partitions.length, "partition")} ${state}`, note: settings ? kept : "" };
  },
};
