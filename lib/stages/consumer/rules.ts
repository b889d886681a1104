import { groupIsEmpty } from "@/lib/diagnosis/consumer-position";
import { valueOf } from "@/lib/model/observed";
import { plural } from "@/lib/wording/count";
import { deadLetterRules } from "../dead-letters/rules";
import { describeLoss, MEND_AND_REPLAY, passedOver, unconfirmed } from "../passed-over";
import { code, countOf } from "../phrases";
import { couldNotRead, type Rule, type StageDefinition } from "../stage";

const notRunning: Rule = {
  id: "consumer.not-running",
  check: ({ facts }) => {
    if (!facts.group.ok) return couldNotRead("The group's members", facts.group, "now");
    if (facts.group.value.members.length > 0) return null;
    const base = { when: "now", evidence: facts.group.evidence } as const;
    const group = code(facts.target.group ?? "");
    if (groupIsEmpty(facts)) {
      const detail = "Nothing is reading the topic for it. Records wait in Kafka for as long as the topic keeps them.";
      return {
        ...base,
        effect: "warning",
        label: "Not running",
        summary: `The group ${group} has no members`,
        detail,
        nextStep: "Start the consumer.",
      };
    }
    return {
      ...base,
      effect: "unknown",
      label: "Members not visible",
      summary: `Kafka does not show the members of ${group}`,
      detail: "It answers the same way for a group that does not exist and for one with `group.protocol=consumer`.",
      nextStep: "Check `consumer.group`, and describe the group with Kafka's own tool.",
    };
  },
};

const dropped: Rule = {
  id: "consumer.dropped",
  check: (investigated) => {
    const lost = passedOver(investigated);
    if (lost.length === 0) return null;
    const { detail, evidence } = describeLoss(investigated, lost);
    const unseen =
      investigated.facts.target.dlq === null
        ? " If the consumer has a dead-letter topic, name it in `consumer.dlq`: they may be there."
        : "";
    return {
      effect: "failing",
      label: `Dropped ${countOf(lost)}`,
      summary: `The consumer went past ${countOf(lost)} without writing them`,
      detail: detail + unseen,
      nextStep: `Make the consumer commit only what it has written or dead-lettered. ${MEND_AND_REPLAY}`,
      evidence,
    };
  },
};

export const consumerStage: StageDefinition = {
  id: "consumer",
  rules: [notRunning, dropped, ...deadLetterRules("consumer"), { id: "consumer.unconfirmed", check: unconfirmed }],
  readings: ({ facts }) => [facts.group, facts.deadLetters],
  describe: ({ facts }) => ({
    headline: `${plural(valueOf(facts.group)?.members.length ?? 0, "member")} reading`,
    note: "Known by its group only",
  }),
};
