import type { Facts } from "@/lib/model/facts";
import type { ConnectorSettings } from "@/lib/model/facts/connector";
import type { TopicBounds } from "@/lib/model/facts/kafka";
import type { DeadLetter, DeadLetters } from "@/lib/model/facts/records";
import { gap, valueOf, type Gap, type Observed } from "@/lib/model/observed";
import { NO_DLQ } from "../writers/writer";

export const NAME_IT = `Name the connector's dead-letter topic in \`consumer.dlq\`, or write \`dlq: ${NO_DLQ}\` if it has none.`;

export const noSuchTopic = (dlq: string): Gap =>
  gap(`The dead-letter topic was taken to be \`${dlq}\`, and there is no such topic.`, NAME_IT);

/** A topic can be there without the connector writing to it. Only a record that it once got bears that out. */
export function doubtAboutUse(dlq: string, bounds: Observed<TopicBounds>): Gap | null {
  if (!bounds.ok) return bounds;
  if (bounds.value.partitions.some(({ highWatermark }) => highWatermark > 0n)) return null;
  return gap(
    `The connector's config names no dead-letter topic, and nothing shows that \`${dlq}\` ever got a record. A batch that fails may be dropped.`,
    "Set `errors.deadletterqueue.topic.name` in the connector's config.",
  );
}

/**
 * A config that was not seen may name another topic, and then a record that the guessed one lacks need not be lost.
 * Without the connector's id the guess is a name that anyone may have used, so a letter has to say where it is from.
 */
export function doubtAboutName(
  { target, connectorSettings }: Pick<Facts, "target" | "connectorSettings">,
  letters: DeadLetter[],
): Gap | null {
  if (connectorSettings.ok || !target.guessed?.includes("dlq")) return null;
  if (letters.some(({ origin }) => origin !== null || target.connectorId !== undefined)) return null;
  return gap(
    `The dead-letter topic was taken to be \`${target.dlq ?? ""}\`, but it has no letter of this connector, whose config may name another.`,
    NAME_IT,
  );
}

/** Whether the connector's config, or else a run's read of the topic, shows that failed batches are kept. */
export function keepsLetters({ dlqAssumed, guessed }: ConnectorSettings, read: Observed<DeadLetters>): boolean {
  if (dlqAssumed) return (valueOf(read)?.letters.length ?? 0) > 0;
  return read.ok || !guessed?.includes("dlq");
}
