import { faultOf, warning } from "@/lib/core/doctor/findings";
import { examineKafka } from "@/lib/kafka/doctor/cluster";
import type { Examination } from "@/lib/kafka/doctor/examination";
import { examineTopic, topicChecks, type TopicFindings } from "@/lib/kafka/doctor/topic";
import { valueOf } from "@/lib/model/observed";
import { doubtAboutUse, noSuchTopic } from "./guessed-topic";

async function examineDeadLetters(examination: Examination, name: string): Promise<void> {
  const { pipeline, facts, findings, kafka } = examination;
  const { layout, bounds } = await examineTopic(examination, {
    ...{ connection: pipeline.kafka.connection, name, reader: kafka.topic(name) },
    ...{ checks: DEAD_LETTERS, horizon: "dead-letters" },
    ifAbsent: facts.target.guessed?.includes("dlq")
      ? faultOf(noSuchTopic(name))
      : warning(
          `The dead-letter topic \`${name}\` does not exist, so a run takes it to be empty.`,
          "Check `consumer.dlq`. If the name is right, run this again once the topic has been created.",
        ),
  });
  if (!bounds.ok) return;
  const settings = valueOf(facts.connectorSettings);
  const doubt = settings?.dlqAssumed && settings.toleratesErrors ? doubtAboutUse(name, bounds) : null;
  if (doubt)
    findings.judged(DEAD_LETTERS.partitions, { faults: [warning(doubt.reason, doubt.remedy)] }, layout, bounds);
  else if (!settings && facts.target.guessed?.includes("dlq")) {
    const untried = `\`${name}\` is a guess, and the connector's config may name another topic.`;
    findings.judged(DEAD_LETTERS.partitions, { untried }, layout);
  }
}

const DEAD_LETTERS = topicChecks("dead-letters", "Dead-letter topic");

export async function examineWithDeadLetters(examination: Examination): Promise<TopicFindings | null> {
  const { dlq } = examination.facts.target;
  const unseen = examination.pipeline.consumer.connect !== null && !examination.facts.connectorSettings.ok;
  const topic = await examineKafka(examination, dlq !== null || unseen ? Object.values(DEAD_LETTERS) : []);
  if (topic?.answers && dlq !== null) await examineDeadLetters(examination, dlq);
  return topic;
}
