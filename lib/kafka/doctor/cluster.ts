import { groupUnseen } from "@/lib/core/consumer-position";
import { problem, subjectsOf, warning, type Subject } from "@/lib/core/doctor/findings";
import type { PartitionBounds } from "@/lib/model/facts/kafka";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { hasConsumer } from "@/lib/model/pipeline";
import { plural } from "@/lib/wording/count";
import type { TopicReader } from "../client/source";
import { kafkaFault, type Examination } from "./examination";
import { examineTopic, topicChecks, type TopicFindings } from "./topic";

const TOPIC = topicChecks("kafka", "Kafka");
const BROKERS = subjectsOf("kafka", "Kafka", { disks: "Brokers' disks", epochs: "Leader epochs" });
const GROUP = subjectsOf("kafka", "Kafka", { members: "Group members", commits: "Committed offsets" });

/** Null where the topic's name is not known. `further` are checks that need Kafka to answer. */
export async function examineKafka(examination: Examination, further: Subject[] = []): Promise<TopicFindings | null> {
  const { pipeline, facts, findings, topic: reader } = examination;
  const { connection } = pipeline.kafka;
  const name = facts.target.topic;
  const hasGroup = hasConsumer(pipeline);
  const all = [TOPIC, BROKERS, hasGroup ? GROUP : {}]
    .flatMap((checks) => Object.values<Subject>(checks))
    .concat(further);
  findings.notTried(all, "The connector has not named it.");
  if (name === null && facts.target.subscription) findings.read(TOPIC.partitions, facts.topicCount);
  if (name === null || !reader) return null;

  const found = await examineTopic(examination, {
    ...{ connection, name, reader, checks: TOPIC, horizon: "topic" },
    ifAbsent: problem(`The topic \`${name}\` does not exist.`, "Check `kafka.topic` and the connection's `brokers`."),
  });
  Object.assign(facts, { layout: found.layout, topicSettings: found.topicSettings, bounds: found.bounds });
  if (!found.answers) {
    findings.notTried(all, "Kafka could not be asked.");
    return found;
  }
  await examineBrokers(examination, reader);
  if (hasGroup) await examineGroup(examination, name);
  return found;
}

async function examineBrokers({ pipeline, facts, findings }: Examination, reader: TopicReader): Promise<void> {
  const layout = valueOf(facts.layout);
  const disks = await reader.brokers().logDirs(layout?.partitions ?? []);
  const refusal = disks.ok ? disks.value.find((broker) => broker.problem)?.problem : disks;
  if (pipeline.kafka.connection.skipsLogDirs)
    findings.judged(BROKERS.disks, { detail: "A run does not ask: the connection has `logDirs: false`." });
  else if (refusal) findings.judged(BROKERS.disks, { faults: [kafkaFault(refusal)] }, disks);
  else findings.judged(BROKERS.disks, valueOf(disks)?.length ? {} : { untried: "No broker holds the topic." }, disks);
  if (!layout?.exists) {
    findings.notTried([BROKERS.epochs], "The topic's partitions are not known.");
    return;
  }
  const lineage = await reader.brokers().lineage();
  if (valueOf(lineage)?.terms.length !== 0) findings.read(BROKERS.epochs, lineage, kafkaFault);
  else findings.judged(BROKERS.epochs, { untried: "No leader gave its epochs." }, lineage);
}

async function examineGroup({ facts, findings, kafka }: Examination, topic: string): Promise<void> {
  const { group: name } = facts.target;
  if (name === null) return;
  const reader = kafka.group(name, topic);
  const group = await reader.members();
  findings.read(GROUP.members, group, kafkaFault);
  const partitions = valueOf(facts.bounds)?.partitions;
  if (!partitions) {
    findings.notTried([GROUP.commits], "The topic's partitions are not known.");
    return;
  }
  const commits = await reader.commits(
    partitions.map(({ partition }) => partition),
    () => true,
  );
  facts.commits = commits;
  findings.read(GROUP.commits, commits, kafkaFault);
  const committed = valueOf(commits)?.[0]?.committed;
  if (!committed) return;
  findings.horizons.push({
    of: "commits",
    name,
    since: null,
    retentionMs: null,
    detail: position(partitions, committed),
  });
  if (facts.target.guessed?.includes("group") && groupUnseen({ ...facts, group })) {
    const cause = `The connector's group was taken to be \`${name}\`, but that has no offsets or members for \`${topic}\`.`;
    findings.judged(GROUP.commits, { faults: [problem(cause, "Name the group in `consumer.group`.")] }, commits, group);
  } else if (committed.size === 0 && partitions.some(({ logStart, highWatermark }) => highWatermark > logStart)) {
    const cause = `The group \`${name}\` has no commit on \`${topic}\`, so a run cannot tell a lost record from one that is still to be read.`;
    const fix = "Check `consumer.group`. If it is right, start the consumer: Kafka drops the commits of an idle group.";
    findings.judged(GROUP.commits, { faults: [warning(cause, fix)] }, commits);
  }
}

function position(partitions: PartitionBounds[], committed: Map<number, bigint>): string {
  const behind = sumOf(partitions, ({ partition, logStart, highWatermark }) =>
    Math.max(0, Number(highWatermark - (committed.get(partition) ?? logStart))),
  );
  const reach = `${committed.size} of ${plural(partitions.length, "partition")}`;
  return `Kafka keeps only the latest. There is one on ${reach}, ${plural(behind, "offset")} behind in all.`;
}
