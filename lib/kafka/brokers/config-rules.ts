import { code, partitionsPhrase } from "@/lib/core/phrases";
import type { Rule } from "@/lib/core/stage";
import type { Facts } from "@/lib/model/facts";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import type { Producer } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";
import { listed } from "@/lib/wording/count";

const SARAMA_FIXED = "1.43.3";
// Beats moved its fork of sarama to that version late in 2024, between these two releases.
const FILEBEAT_UNSURE_FROM = "8.17";
const FILEBEAT_FIXED = "9";

function isBefore(version: string, other: string): boolean {
  const [ours, theirs] = [version.split("."), other.split(".")];
  const differences = theirs.map((part, index) => Number(ours[index] ?? 0) - Number(part));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}

/**
 * Whether the client goes on writing to a leader whose disk has failed. `maybe` is a client that has had the fault, in
 * a version that does not settle it. `unknown` is any other.
 */
export function keepsOldLeader({ client, version }: Producer): "yes" | "maybe" | "no" | "unknown" {
  if (client === null || !/sarama|filebeat/i.test(client)) return "unknown";
  if (version === null) return "maybe";
  if (!/filebeat/i.test(client)) return isBefore(version, SARAMA_FIXED) ? "yes" : "no";
  if (isBefore(version, FILEBEAT_UNSURE_FROM)) return "yes";
  return isBefore(version, FILEBEAT_FIXED) ? "maybe" : "no";
}

export const UPGRADE: string = `Upgrade to sarama ${SARAMA_FIXED} or later, or to Filebeat ${FILEBEAT_FIXED}.`;
export const FAULTY_CLIENTS: string = `sarama before ${SARAMA_FIXED}, and the Filebeat releases built on it,`;

export const clientPhrase = ({ client, version }: Producer): string => code([client, version].join(" ").trim());

/** All that these rules read, so that the risk review can ask them too. */
export interface Configured {
  scope: Pick<Scope, "producer">;
  facts: Pick<Facts, "layout" | "topicSettings">;
}

export const weakDurability: Rule<Configured> = {
  id: "kafka.weak-durability",
  meaning:
    "The topic has one replica, `min.insync.replicas=1`, or unclean elections allowed, as the broker reports it. It cannot say that anything was lost. Like the next two, it is a note, and never changes its stage's status, the verdict or the exit code.",
  explains: "setup",
  check: ({ scope, facts }) => {
    const partitions = valueOf(facts.layout)?.partitions ?? [];
    const settings = valueOf(facts.topicSettings);
    const single = partitions.filter(({ replicas }) => replicas.length === 1).map(({ partition }) => partition);
    const replicated = single.length < partitions.length;
    const weaknesses = [
      single.length > 0 && {
        label: "One replica",
        has: replicated ? `one replica for ${partitionsPhrase(single)}` : "one replica",
        risk: "Even with `acks=all`, a failed disk would take its records, and a power cut those not yet flushed.",
        fix: "3 replicas",
      },
      replicated &&
        settings?.minInSync === 1 && {
          label: "One copy is enough",
          has: "`min.insync.replicas=1`",
          risk: "When the followers fall behind, `acks=all` is as weak as `acks=1`: if the leader's disk then failed, what only it held would be gone.",
          fix: "`min.insync.replicas=2`",
        },
      replicated &&
        settings?.uncleanElection === true && {
          label: "Unclean elections",
          has: "unclean leader election allowed",
          risk: "If the in-sync replicas all failed, a stale one would take over and drop every record that it lacks, even with `acks=all`.",
          fix: "`unclean.leader.election.enable=false`",
        },
    ].filter((weakness) => weakness !== false);
    if (!weaknesses[0]) return null;
    const fixes = weaknesses.map(({ fix }) => fix);
    return {
      effect: "info",
      when: "now",
      label: weaknesses[0].label,
      summary: `The topic has ${listed(weaknesses.map(({ has }) => has))}`,
      detail: weaknesses.map(({ risk }) => risk).join(" "),
      nextStep: `Use ${listed(scope.producer?.acks === "all" ? fixes : [...fixes, "`acks=all`"])}.`,
      evidence: evidenceOf(facts.layout, facts.topicSettings),
    };
  },
};

const ACKS_RISKS = {
  "0": "The producer waits for no answer. Whatever a broker refuses, or is sent while a leader changes, would be gone with no error.",
  "1": "The leader answers before any follower has the record. If it failed just then, the record would be gone, whatever `min.insync.replicas` says.",
};

export const weakAcks: Rule<Configured> = {
  id: "kafka.weak-acks",
  meaning: "The config declares `acks` 0 or 1. It cannot see what the producer really uses.",
  explains: "setup",
  check: ({ scope, facts }) => {
    const acks = scope.producer?.acks;
    if ((acks !== "0" && acks !== "1") || !valueOf(facts.layout)?.exists) return null;
    return {
      effect: "info",
      when: "now",
      label: `Producer has acks=${acks}`,
      summary: `The producer is declared with \`acks=${acks}\``,
      detail: ACKS_RISKS[acks],
      nextStep: "Use `acks=all`.",
      evidence: facts.layout.evidence,
    };
  },
};

export const faultyClient: Rule<Configured> = {
  id: "kafka.faulty-client",
  meaning:
    'The declared client is sarama before 1.43.3 or Filebeat before 8.17, which do not look for a new leader after a storage error. With no version, or a later Filebeat 8, it says "may". It cannot see what is really deployed, or know other programs that are built on sarama.',
  explains: "setup",
  check: ({ scope: { producer }, facts }) => {
    const answer = producer && keepsOldLeader(producer);
    if (!producer || (answer !== "yes" && answer !== "maybe") || !valueOf(facts.layout)?.exists) return null;
    return {
      effect: "info",
      certainty: "inferred",
      when: "now",
      label: "Client with a known fault",
      summary: `The declared client, ${clientPhrase(producer)}, ${answer === "yes" ? "would" : "may"} keep writing to a failed disk`,
      detail: `When one log dir of a live broker fails, ${FAULTY_CLIENTS} do not take the storage error as a reason to look for the new leader.`,
      nextStep: producer.version === null ? `${UPGRADE} Declare it in \`producer.version\`.` : UPGRADE,
      evidence: facts.layout.evidence,
    };
  },
};

/** What could go wrong, given how the topic and its producers are set up. None of them says that anything has. */
export const configRules: Rule[] = [weakDurability, weakAcks, faultyClient];
