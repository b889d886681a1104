import { problem, subjectsOf, warning, type Fault } from "@/lib/core/doctor/findings";
import { MirrorCluster } from "@/lib/kafka/client/mirror-cluster";
import { isDenial, kafkaFault, type Examination } from "@/lib/kafka/doctor/examination";
import { examineTopic, topicChecks, tryFetch, type TopicFindings } from "@/lib/kafka/doctor/topic";
import { topicsOf, type Mirror } from "@/lib/model/mirror";
import { valueOf, type Observed } from "@/lib/model/observed";
import { internalPlaces, readCheckpoints, readHeartbeats, readOffsetSyncs, type Ends } from "./client/internal-topics";
import { collectGroups } from "./collect-groups";

const SYSTEM = "Mirror";
const OTHER_TOPIC = topicChecks("mirror", SYSTEM);
const CHECKS = subjectsOf("mirror", SYSTEM, {
  timestamps: "Timestamp type",
  groups: "Groups on both clusters",
  checkpoints: "Checkpoints",
  syncs: "Offset syncs",
  heartbeats: "Heartbeats",
});

interface Flow {
  mirror: Mirror;
  ends: Ends;
  topics: Record<keyof Ends, string>;
}

export async function examineMirror(
  examination: Examination,
  mirror: Mirror,
  own: TopicFindings | null,
): Promise<void> {
  const { pipeline, facts, findings, recorder } = examination;
  findings.notTried([...Object.values(OTHER_TOPIC), ...Object.values(CHECKS)], "The topic's name is not known.");
  if (facts.target.topic === null || !own) return;
  const topics = topicsOf(mirror, facts.target.topic);
  if (!topics) {
    const cause = `The topic's name does not start with ${mirror.sourceAlias}${mirror.separator}, as a copy's would.`;
    const faults = [problem(cause, "Check the mirror's `sourceAlias`, `separator` and `naming`.")];
    findings.judged(OTHER_TOPIC.partitions, { faults });
    return;
  }
  const [here, there] = [pipeline.kafka.connection, mirror.connection];
  const connections = mirror.direction === "out" ? { source: here, target: there } : { source: there, target: here };
  const ends = {
    source: new MirrorCluster(connections.source, recorder, "Source"),
    target: new MirrorCluster(connections.target, recorder, "Target"),
  };
  try {
    await examineFlow(examination, { mirror, ends, topics }, own);
  } finally {
    ends.source.close();
    ends.target.close();
  }
}

async function examineFlow(examination: Examination, flow: Flow, own: TopicFindings): Promise<void> {
  const { findings } = examination;
  const { mirror, ends, topics } = flow;
  const end = mirror.direction === "out" ? "target" : "source";
  const other = await examineTopic(examination, {
    ...{ connection: mirror.connection, name: topics[end], reader: ends[end].topic(topics[end]) },
    ...{ checks: OTHER_TOPIC, horizon: "mirror" },
    ifAbsent: problem(
      `The mirror's ${end} has no topic \`${topics[end]}\`.`,
      "Check the mirror's `sourceAlias`, `separator` and `naming`, and that it copies this topic.",
    ),
  });
  if (!own.answers || !other.answers) {
    findings.notTried(Object.values(CHECKS), "One of the two clusters could not be asked.");
    return;
  }
  const [source, target] = end === "target" ? [own, other] : [other, own];
  const cluster = valueOf(source.layout)?.clusterId;
  if (cluster !== undefined && cluster === valueOf(target.layout)?.clusterId && topics.source === topics.target) {
    const cause =
      "Both of the mirror's connections reach the same cluster, so the topic would be compared with itself.";
    findings.judged(OTHER_TOPIC.partitions, { faults: [problem(cause, "Check the `brokers` of each.")] }, other.layout);
  }
  if (valueOf(target.layout)?.exists === false) findings.notTried([CHECKS.timestamps], "The topic does not exist.");
  else findings.read(CHECKS.timestamps, await ends.target.restamps(topics.target), kafkaFault);
  await examineGroups(examination, flow, valueOf(source.layout)?.partitions.map(({ partition }) => partition) ?? []);
  await examineInternals(examination, flow);
}

async function examineGroups(examination: Examination, flow: Flow, partitions: number[]): Promise<void> {
  const { mirror, ends, topics } = flow;
  const groups = await collectGroups(examination, mirror, { ends, topics, partitions });
  const reads = groups.ok ? groups.value.flatMap(({ onSource, onTarget }) => [onSource, onTarget]) : [groups];
  const faults = reads.flatMap((read) => (read.ok ? [] : [kafkaFault(read)]));
  const none = valueOf(groups)?.length === 0;
  const untried = none ? "No group is named in `mirror.groups`, and none was found to read the topic." : undefined;
  examination.findings.judged(CHECKS.groups, { faults, untried }, groups);
}

async function examineInternals({ findings }: Examination, flow: Flow): Promise<void> {
  const { mirror, ends, topics } = flow;
  const places = internalPlaces(ends, mirror);
  const logs = {
    checkpoints: await readCheckpoints(ends, mirror, topics.target),
    syncs: await readOffsetSyncs(ends, mirror, topics.source),
    heartbeats: await readHeartbeats(ends, mirror),
  };
  for (const name of ["checkpoints", "syncs", "heartbeats"] as const) {
    const log = logs[name];
    const absent = warning(
      `The mirror has no topic \`${valueOf<{ topic: string }>(log)?.topic ?? ""}\`, so a run goes without its ${CHECKS[name].title.toLowerCase()}.`,
      "Check the mirror's `sourceAlias`, `targetAlias` and `separator`, and that MirrorMaker emits them.",
    );
    // An empty topic is never fetched from, and a denial in one place hides those in the others.
    const denials = valueOf<{ exists: boolean }>(log)?.exists === false ? [] : await denialsIn(places[name], log);
    const others = !log.ok ? [kafkaFault(log)] : log.value.exists ? [] : [absent];
    findings.judged(CHECKS[name], { faults: denials.length > 0 ? denials : others }, log);
  }
}

async function denialsIn(places: [MirrorCluster, string][], log: Observed<{ topic: string }>): Promise<Fault[]> {
  const faults: Fault[] = [];
  for (const [cluster, name] of places.filter(([, topic]) => !log.ok || topic === log.value.topic)) {
    const reader = cluster.topic(name);
    const layout = await reader.layout(`Partitions of ${name}`);
    if (valueOf(layout)?.exists === false) continue;
    const bounds = layout.ok ? await reader.bounds(0, 0, `Offsets of ${name}`) : layout;
    const fetched = bounds.ok ? await tryFetch(reader, bounds.value.partitions) : bounds;
    if (!fetched.ok && isDenial(fetched)) faults.push(kafkaFault(fetched));
    if (layout.ok) break;
  }
  return faults;
}
