import type { Case } from "@/lib/core/case";
import { code, offsetsPhrase, partitionsPhrase, timePhrase } from "@/lib/core/phrases";
import { couldNotRead, type Draft, type Rule } from "@/lib/core/stage";
import { cutsIn, topicWasReplaced } from "@/lib/core/window";
import type { Facts } from "@/lib/model/facts";
import type { Cut } from "@/lib/model/facts/brokers";
import { distinct, least, sumOf } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import type { Producer } from "@/lib/model/pipeline";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import { offlineOnLiveBrokers, quietPartitions, type QuietPartition } from "../topic/traffic";
import { clientPhrase, FAULTY_CLIENTS, keepsOldLeader, UPGRADE } from "./config-rules";

const counted = (list: { partition: number }[]): string =>
  plural(distinct(list.map(({ partition }) => partition)).length, "partition");

const unasked: Rule = {
  id: "kafka.brokers-unread",
  meaning: "The log dirs, the leader epochs or the traffic could not be read.",
  check: ({ facts }) => {
    if (!valueOf(facts.layout)?.exists || !facts.bounds.ok) return null;
    const { logDirs, lineage, logHistory, silences } = facts;
    const drafts: Draft[] = [];
    const unheard = (valueOf(logDirs) ?? []).filter(({ problem }) => problem !== null);
    if (!logDirs.ok) drafts.push(couldNotRead("The brokers' log dirs", logDirs, "now"));
    if (unheard[0]?.problem) {
      const ids = unheard.map(({ broker }) => broker);
      const brokers = `${agree(ids.length, "broker", "brokers")} ${listed(ids, 12)}`;
      const missing = { ok: false, ...unheard[0].problem, evidence: logDirs.evidence } as const;
      drafts.push(couldNotRead(`The log dirs of ${brokers}`, missing, "now"));
    }
    const history = lineage.ok ? logHistory : lineage;
    if (!history.ok) drafts.push(couldNotRead("Whether a log was cut back", history));
    if (!silences.ok) drafts.push(couldNotRead("The traffic per partition", silences));
    return drafts;
  },
};

const disksSkipped: Rule = {
  id: "kafka.disks-skipped",
  meaning:
    "The connection has `logDirs: false`, so no broker was asked about its disks. It cannot name a failed disk, or see one that holds no replica of the topic.",
  check: ({ facts }) =>
    valueOf(facts.logDirs)?.some((dirs) => dirs.unasked)
      ? {
          effect: "info",
          when: "now",
          label: "Disks not asked about",
          summary: "The brokers' log dirs were not read, since the connection has `logDirs: false`",
          detail: "A failed disk shows only through this topic's offline replicas, and without its name.",
          nextStep: null,
          evidence: facts.logDirs.evidence,
        }
      : null,
};

function signOf({ partition, reached, run }: Cut, facts: Facts): string {
  const end = valueOf(facts.bounds)?.partitions.find((own) => own.partition === partition)?.highWatermark ?? reached;
  const witness = run === null ? `the group's commit, ${reached}` : `an earlier run's sample, ${reached}`;
  return end < reached
    ? `The end offset of partition ${partition} fell to ${end}, below ${witness}.`
    : `Partition ${partition} has grown again since its end offset fell below ${witness}.`;
}

const logCut: Rule = {
  id: "kafka.log-cut",
  meaning:
    "A partition's log once went further than what it has kept. From a commit alone this is inferred. It cannot count what is gone, or tell a commit that was set by hand. With no earlier epoch to ask about, it places the cut where the present leader began.",
  behind: ["unread", "undecided", "consequence"],
  cause: "The message queue lost some records that it had already accepted.",
  check: ({ scope, facts }) => {
    const inWindow = cutsIn(scope, facts);
    const cuts = inWindow.length > 0 ? inWindow : (valueOf(facts.logHistory)?.cuts ?? []).filter(({ fresh }) => fresh);
    if (!cuts[0]) return null;
    const gone = offsetsPhrase(cuts.map(({ partition, at, reached }) => ({ partition, start: at, end: reached })));
    const unclean = valueOf(facts.topicSettings)?.uncleanElection === true;
    const cause = unclean
      ? "The topic allows unclean elections, so a stale replica most likely took over."
      : "Look for a forced unclean election, or a broker that came back without its last writes.";
    const sampled = cuts.some(({ run }) => run !== null);
    const outside = inWindow.length > 0 ? "" : " They were not in this window.";
    return {
      effect: "failing",
      certainty: sampled ? "proven" : "inferred",
      when: inWindow.length > 0 ? "window" : "now",
      label: "Log cut back",
      summary: `The log of ${partitionsPhrase(cuts)} was cut back`,
      detail: `${signOf(cuts[0], facts)} Kafka no longer has what it held at ${gone}, and perhaps more.${outside} ${cause}${sampled || unclean ? "" : " A commit that was set by hand looks the same."}`,
      nextStep: `Send that time's records again from upstream, less those that the sink has. Set the group back to the cut if it is past it, or it skips what now takes those offsets.${unclean ? " Set `unclean.leader.election.enable=false`." : ""}`,
      evidence: evidenceOf(facts.logHistory, facts.commits, facts.bounds, facts.topicSettings),
    };
  },
};

const recreated: Rule = {
  id: "kafka.topic-recreated",
  meaning:
    "A run saw an earlier topic of this name, with records, after the window began. It cannot account for that topic's records, or notice a recreation that no run came before.",
  check: (investigated) => {
    const { scope, facts } = investigated;
    if (!topicWasReplaced(scope, facts)) return null;
    const seen = timePhrase(investigated, valueOf(facts.logHistory)?.replacedAfterMs ?? 0, true);
    return {
      effect: "unknown",
      label: "Topic recreated",
      summary: "The topic was deleted and recreated after the window began",
      detail: `A run at ${seen} saw an earlier topic of this name. Its records are not in the accounting.`,
      nextStep: "Compare the sink with upstream for the time before the topic was recreated.",
      evidence: facts.logHistory.evidence,
    };
  },
};

const failedDirsOf = (facts: Facts, broker: number): string[] =>
  valueOf(facts.logDirs)?.find((own) => own.broker === broker)?.failed ?? [];

function dirPhrase(facts: Facts, broker: number): string {
  const dirs = failedDirsOf(facts, broker).map(code);
  const which = dirs.length > 0 ? `the log ${agree(dirs.length, "dir", "dirs")} ${listed(dirs, 4)}` : "a log dir";
  return `${which} of broker ${broker}`;
}

const diskFailed: Rule = {
  id: "kafka.disk-failed",
  meaning:
    "A broker that is up has a log dir offline. Without access to the dirs, its offline replicas imply it. It cannot say when it failed, or whether every producer followed the new leaders.",
  cause: "A disk of the message queue has failed.",
  risk: "A disk of the message queue has failed.",
  check: ({ facts }) => {
    const offlineOn = offlineOnLiveBrokers(facts);
    return (valueOf(facts.logDirs) ?? []).flatMap(({ broker, failed }): Draft[] => {
      const offline = offlineOn.get(broker) ?? [];
      if (failed.length + offline.length === 0) return [];
      return [
        {
          effect: offline.length > 0 ? "failing" : "warning",
          certainty: failed.length > 0 ? "proven" : "inferred",
          when: "now",
          label: `Disk failed on broker ${broker}`,
          summary: `Kafka has taken ${dirPhrase(facts, broker)} offline`,
          detail:
            offline.length > 0
              ? `The broker is up, and its replicas of ${partitionsPhrase(offline)} are offline. A producer that still takes it for their leader gets only storage errors, and no broker can show what it failed to send.`
              : "No replica of this topic is offline.",
          nextStep: `Replace the disk and restart broker ${broker}.${offline.length > 0 ? " Until then, look for `KAFKA_STORAGE_ERROR` in the producers' logs, and restart any that has it." : ""}`,
          evidence: evidenceOf(facts.logDirs, facts.layout),
        },
      ];
    });
  },
};

function silencePhrase(investigated: Case, quiet: QuietPartition[]): string {
  const sinceMs = least(quiet.map((one) => one.sinceMs));
  const since = sinceMs === null ? "the window began" : timePhrase(investigated, sinceMs, true);
  const resumed = quiet.filter((one) => one.resumed);
  const again = resumed.length > 0 ? ` Records came again later in ${partitionsPhrase(resumed)}.` : "";
  const missed = formatCount(sumOf(quiet, (one) => one.missed));
  return `Nothing arrived there after ${since}, where the earlier share of the traffic would have made about ${missed} records.${again}`;
}

function suspectPhrase(producer: Producer | undefined): string {
  const answer = producer ? keepsOldLeader(producer) : "unknown";
  if (!producer || answer === "unknown") return `${FAULTY_CLIENTS} are known to do that`;
  const verdicts = {
    yes: "is one of them",
    maybe: "may be one of them",
    no: "has the fix, so check what is really deployed and who else writes",
  };
  return `${FAULTY_CLIENTS} do that, and the declared ${clientPhrase(producer)} ${verdicts[answer]}`;
}

const staleProducer: Rule = {
  id: "kafka.stale-producer",
  meaning:
    "Partitions that lost a replica to that disk have another leader, and went quiet. Stale metadata is inferred. With no word from upstream the outcome is cannot tell, since what the producer holds is in no count. It cannot count what was not sent. Upstream's ids can.",
  explains: "unsent",
  behind: ["upstream.short"],
  cause: "The sending system keeps writing to a failed disk, so some of its records do not arrive.",
  check: (investigated) => {
    const { scope, facts } = investigated;
    const quiet = quietPartitions(scope, facts).filter(({ displaced }) => displaced);
    if (quiet.length === 0) return null;
    const brokers = [...offlineOnLiveBrokers(facts)]
      .filter(([, offline]) => quiet.some(({ partition }) => offline.includes(partition)))
      .map(([broker]) => broker);
    const dirs = listed(brokers.map((broker) => dirPhrase(facts, broker)));
    return {
      effect: "failing",
      certainty: "inferred",
      label: `${counted(quiet)} went quiet`,
      summary: `A producer seems to keep writing to ${dirs}, which failed: ${partitionsPhrase(quiet)} went quiet while the others flow`,
      detail: `${silencePhrase(investigated, quiet)} Other brokers lead there now, so the producer's metadata is most likely stale: ${suspectPhrase(scope.producer)}. What it could not send is not in Kafka, and only upstream can count it.`,
      nextStep: `Restart the producer, or stop broker ${listed(brokers)}: either makes it look for the new leaders. ${UPGRADE} Then run again with upstream's ids.`,
      evidence: evidenceOf(facts.silences, facts.logDirs, facts.layout),
    };
  },
};

const wentQuiet: Rule = {
  id: "kafka.went-quiet",
  meaning:
    "A partition's steady traffic stopped while the others' went on. It cannot tell a producer that fails from a key that is no longer used.",
  risk: "Part of the usual traffic has stopped arriving.",
  check: (investigated) => {
    const { scope, facts } = investigated;
    const quiet = quietPartitions(scope, facts).filter(({ displaced }) => !displaced);
    if (quiet.length === 0) return null;
    return {
      effect: "warning",
      certainty: "inferred",
      label: `${counted(quiet)} went quiet`,
      summary: `Steady traffic stopped in ${partitionsPhrase(quiet)} while the others flow`,
      detail: `${silencePhrase(investigated, quiet)} A key may have fallen out of use, or a producer may not reach the leader.`,
      nextStep: "Look for errors in the producers' logs, and run again with upstream's ids.",
      evidence: facts.silences.evidence,
    };
  },
};

export const incidentRules: Rule[] = [logCut, staleProducer, diskFailed, recreated, unasked, wentQuiet, disksSkipped];
