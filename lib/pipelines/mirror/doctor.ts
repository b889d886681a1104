import { faultOf, problem, subjectsOf, warning, type Fault, type Subject } from "@/lib/core/doctor/findings";
import { isDenial, kafkaFault, type Examination } from "@/lib/kafka/doctor/examination";
import { examineTopic, topicChecks, tryFetch, type TopicFindings } from "@/lib/kafka/doctor/topic";
import type { InternalLog } from "@/lib/model/facts/mirror";
import type { Mirror } from "@/lib/model/mirror";
import { valueOf, type Observed } from "@/lib/model/observed";
import { internalTopicsOf, readInternal, type Flow, type Place } from "./client/internal-topics";
import { selfComparison, withFlow } from "./collect";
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

export async function examineMirror(
  examination: Examination,
  mirror: Mirror,
  own: TopicFindings | null,
): Promise<void> {
  const { pipeline, facts, findings } = examination;
  findings.notTried([...Object.values(OTHER_TOPIC), ...Object.values(CHECKS)], "The topic's name is not known.");
  if (facts.target.topic === null || !own) return;
  const { connection } = pipeline.kafka;
  const examined = await withFlow(examination, mirror, connection, (flow) => examineFlow(examination, flow, own));
  if (!examined.ok) findings.read(OTHER_TOPIC.partitions, examined);
}

async function examineFlow(examination: Examination, flow: Flow, own: TopicFindings): Promise<void> {
  const { findings } = examination;
  const { mirror } = flow;
  const end = mirror.direction === "out" ? "target" : "source";
  const other = await examineTopic(examination, {
    ...{ connection: mirror.connection, name: flow[end].topic, reader: flow[end].reader },
    ...{ checks: OTHER_TOPIC, horizon: "mirror" },
    ifAbsent: problem(
      `The mirror's ${end} has no topic \`${flow[end].topic}\`.`,
      "Check the mirror's `sourceAlias`, `separator` and `naming`, and that it copies this topic.",
    ),
  });
  if (!own.answers || !other.answers) {
    findings.notTried(Object.values(CHECKS), "One of the two clusters could not be asked.");
    return;
  }
  const [source, target] = end === "target" ? [own, other] : [other, own];
  const withItself = selfComparison(flow, source.layout, target.layout);
  if (withItself) findings.judged(OTHER_TOPIC.partitions, { faults: [faultOf(withItself)] }, other.layout);
  if (valueOf(target.layout)?.exists === false) findings.notTried([CHECKS.timestamps], "The topic does not exist.");
  else findings.read(CHECKS.timestamps, await flow.target.cluster.restamps(flow.target.topic), kafkaFault);
  await examineGroups(examination, flow, valueOf(source.layout)?.partitions.map(({ partition }) => partition) ?? []);
  await examineInternals(examination, flow);
}

async function examineGroups(examination: Examination, flow: Flow, partitions: number[]): Promise<void> {
  const groups = await collectGroups(examination, flow, partitions);
  const reads = groups.ok ? groups.value.flatMap(({ onSource, onTarget }) => [onSource, onTarget]) : [groups];
  const faults = reads.flatMap((read) => (read.ok ? [] : [kafkaFault(read)]));
  const none = valueOf(groups)?.length === 0;
  const untried = none ? "No group is named in `mirror.groups`, and none was found to read the topic." : undefined;
  examination.findings.judged(CHECKS.groups, { faults, untried }, groups);
}

async function examineInternals({ findings }: Examination, flow: Flow): Promise<void> {
  const { checkpoints, syncs, heartbeats } = internalTopicsOf(flow);
  const logs: [Subject, Place[], Observed<InternalLog<object>>][] = [
    [CHECKS.checkpoints, checkpoints.places, await readInternal(checkpoints)],
    [CHECKS.syncs, syncs.places, await readInternal(syncs)],
    [CHECKS.heartbeats, heartbeats.places, await readInternal(heartbeats)],
  ];
  for (const [check, places, log] of logs) {
    const absent = warning(
      `The mirror has no topic \`${valueOf(log)?.topic ?? ""}\`, so a run goes without its ${check.title.toLowerCase()}.`,
      "Check the mirror's `sourceAlias`, `targetAlias` and `separator`, and that MirrorMaker emits them.",
    );
    // An empty topic is never fetched from, and a denial in one place hides those in the others.
    const denials = valueOf(log)?.exists === false ? [] : await denialsIn(places, log);
    const others = !log.ok ? [kafkaFault(log)] : log.value.exists ? [] : [absent];
    findings.judged(check, { faults: denials.length > 0 ? denials : others }, log);
  }
}

async function denialsIn(places: Place[], log: Observed<{ topic: string }>): Promise<Fault[]> {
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
