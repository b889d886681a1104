import { SourceError } from "@/lib/core/evidence/source-error";
import type { TopicSettings } from "@/lib/model/facts/kafka";

const POLICY = "cleanup.policy";
const MIN_IN_SYNC = "min.insync.replicas";
const RETENTION_BYTES = "retention.bytes";
const RETENTION_MS = "retention.ms";
const UNCLEAN_ELECTION = "unclean.leader.election.enable";

export const SETTING_NAMES: string[] = [POLICY, MIN_IN_SYNC, RETENTION_BYTES, RETENTION_MS, UNCLEAN_ELECTION];

/** Redpanda starts its cluster's id with its name so that clients can tell. */
export const replicatesByRaft = (clusterId: string | null): boolean => clusterId?.startsWith("redpanda.") ?? false;

export const unreported = (topic: string, setting: string): SourceError =>
  new SourceError(
    `The broker did not report \`${setting}\` for topic ${topic}, and need not have Kafka's default.`,
    "Look it up with the service's own tools.",
  );

/** Other brokers speak Kafka's protocol too, so nothing that is left out is given Kafka's default. */
export function topicSettingsOf(
  topic: string,
  reported: ReadonlyMap<string, string | null>,
  clusterId: string | null,
): TopicSettings {
  const numberOf = (name: string): number | undefined => {
    const text = reported.get(name)?.trim() ?? "";
    return /^-?\d+$/.test(text) ? Number(text) : undefined;
  };
  const policy = reported.get(POLICY) ?? null;
  if (policy === null) throw unreported(topic, POLICY);
  const limit = (name: string): number | null | undefined => {
    if (!policy.includes("delete")) return null;
    const amount = numberOf(name);
    // Long.MAX_VALUE is another way to say "never", and no date can be made of it.
    return amount !== undefined && (amount < 0 || amount >= 1e15) ? null : amount;
  };
  const retentionMs = limit(RETENTION_MS);
  if (retentionMs === undefined) throw unreported(topic, RETENTION_MS);
  const retention = { retentionMs, retentionBytes: limit(RETENTION_BYTES), compacted: policy.includes("compact") };
  // Redpanda accepts both of the others and goes by neither: a write needs a majority, and so does a leader.
  if (replicatesByRaft(clusterId)) return retention;
  const unclean = reported.get(UNCLEAN_ELECTION)?.toLowerCase();
  return {
    ...retention,
    minInSync: numberOf(MIN_IN_SYNC),
    uncleanElection: unclean === undefined ? undefined : unclean === "true",
  };
}
