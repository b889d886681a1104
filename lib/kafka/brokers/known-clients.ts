import type { Producer } from "@/lib/model/pipeline";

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
