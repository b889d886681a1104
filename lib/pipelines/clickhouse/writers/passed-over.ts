import type { Case } from "@/lib/core/case";
import { causesPhrase, countOf, offsetsPhrase, replayPhrase, withReason } from "@/lib/core/phrases";
import type { Segment } from "@/lib/core/segments";
import type { Draft, Rule } from "@/lib/core/stage";
import type { Facts } from "@/lib/model/facts";
import { greatest } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import type { FixedStageId } from "@/lib/model/stage";

/** Lost records that the consumer committed past without their having been written. */
export const passedOver = (investigated: Case): Segment[] =>
  withReason(investigated, "insert-failed", "never-sent", "left-out", "absent");

/** Whether the consumer's stage answers for them. A connector does only where its config is seen to let it go on. */
export function consumerMayDrop({ scope, facts }: Case): boolean {
  const settings = valueOf(facts.connectorSettings);
  if (!settings) return scope.connector === null;
  return settings.toleratesErrors || settings.skipsMissingTable || settings.skipsStateMismatch;
}

export function dropsFailedBatches({ connectorSettings }: Facts): boolean {
  return connectorSettings.ok && connectorSettings.value.toleratesErrors && connectorSettings.value.dlq === null;
}

/** Which records, why, and whether they can be had back. */
export function describeLoss(investigated: Case, lost: Segment[]): Pick<Draft, "detail" | "evidence"> {
  const { facts } = investigated;
  return {
    detail: `The group has committed past ${offsetsPhrase(lost)}, and no row was written.${causesPhrase(lost)} ${replayPhrase(investigated, lost)}`,
    evidence: evidenceOf(facts.ledger, facts.rows, facts.commits),
  };
}

/** A running consumer with no lag proves nothing, so it is clear only once every record has been found. */
export const unconfirmed = (stage: FixedStageId): Rule => ({
  id: `${stage}.unconfirmed`,
  meaning:
    "This consumer can drop records, and some could not be traced to the table. It cannot take a running task and no lag for health.",
  explains: "consequence",
  check: (investigated) => {
    const undecided = investigated.segments.filter(
      (segment) => segment.bucket === "unknown" && !segment.logged && segment.reason !== "maybe-hop-lost",
    );
    if (!consumerMayDrop(investigated) || (undecided.length === 0 && !investigated.incomplete)) return null;
    return {
      effect: "unknown",
      label: "Drops not ruled out",
      summary: "It may have dropped records",
      detail: `A consumer that drops a batch keeps running and shows no lag. ${undecided.length > 0 ? countOf(undecided) : "Part of the window"} could not be traced to the table.`,
      nextStep: "Clear up what the other stages could not read, then run again.",
      evidence: [],
    };
  },
});

export const MEND_AND_REPLAY = "Mend what made the batch fail, then replay exactly these offsets.";

/** With `exactlyOnce` the sink skips, without a trace, a batch that its stored state says is written. */
export function skippedByState({ facts }: Case, lost: Segment[]): { why: string; fix: string } | null {
  if (!valueOf(facts.connectorSettings)?.exactlyOnce || lost.every(({ attempt }) => attempt)) return null;
  return {
    why: "No insert was sent. With `exactlyOnce` the sink skips offsets that its stored state calls written, as when two connectors share a state table or the topic was recreated.",
    fix: "Before a replay, give the connector a new, empty state in `zkPath` and `zkDatabase`. Otherwise the replay can be skipped too.",
  };
}

/** Connect makes the topic with three replicas by default, and fails the task where there are fewer brokers. */
export function deadLetterReplicas({ layout }: Pick<Facts, "layout">): number {
  return Math.min(3, greatest(valueOf(layout)?.partitions.map((own) => own.replicas.length) ?? []) ?? 3);
}

export function setDeadLetterTopic(facts: Pick<Facts, "layout">): string {
  const replicas = deadLetterReplicas(facts);
  const factor = replicas < 3 ? `, \`errors.deadletterqueue.topic.replication.factor=${replicas}\`` : "";
  return `Set \`errors.deadletterqueue.topic.name\`${factor} and \`errors.deadletterqueue.context.headers.enable=true\`.`;
}
