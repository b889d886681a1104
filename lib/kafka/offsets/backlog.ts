import { groupIsEmpty, groupUnseen, lagOf, positionIn } from "@/lib/core/consumer-position";
import type { SharedReads } from "@/lib/kafka/shared-reads";
import { NO_READINGS, type Facts } from "@/lib/model/facts";
import type { Subscription } from "@/lib/model/facts/kafka";
import { greatest, least, sumOf } from "@/lib/model/grouping";
import { unread, type Symptom } from "@/lib/model/health";
import { evidenceOf, gap, mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import { maxOffset, minOffset } from "@/lib/model/span";
import { plural } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";
import type { TopicReader } from "../client/source";
import { namesMatching } from "../topic/java-regex";

// Past the markers of a few transactions.
const PEEKED_RECORDS = 50n;

/** The topics that it names or matches now. Asking for the list also shows, once for all, whether the cluster answers. */
export async function topicsNow(
  { kafka }: Pipeline,
  topics: Subscription,
  reads: SharedReads,
): Promise<Observed<string[]>> {
  const shown = await reads.once(kafka.connection, "topics", () => reads.kafka(kafka.connection).topics());
  if (!shown.ok || "names" in topics) return mapObserved(shown, () => ("names" in topics ? topics.names : []));
  const names = namesMatching(topics.pattern, shown.value)?.filter((name) => !name.startsWith("__"));
  return names?.length
    ? observed(names, [])
    : gap(`No topic matches \`${topics.pattern}\`.`, "Check the pattern and the ACLs.");
}

/** The time of the oldest record that waits, among those from before the bounds' window. Lag alone may be only markers. */
async function oldestWaiting(topic: TopicReader, facts: Facts): Promise<Observed<number | null>> {
  const spans = (valueOf(facts.bounds)?.partitions ?? []).flatMap(({ partition, logStart, windowStart }) => {
    const start = maxOffset(logStart, positionIn(partition, facts) ?? windowStart);
    return start < windowStart
      ? [[partition, [{ start, end: minOffset(windowStart, start + PEEKED_RECORDS) }]] as const]
      : [];
  });
  if (spans.length === 0) return observed(null, []);
  const firsts = new Map<number, number>();
  const read = await topic.read({
    title: "Oldest records that wait",
    spans: new Map(spans.map(([partition, own]) => [partition, [...own]])),
    columns: ["partition", "offset", "timestamp"],
    visit: ({ partition, offset, timestampMs, aborted }) => {
      if (aborted || firsts.has(partition)) return null;
      firsts.set(partition, timestampMs);
      return () => [partition, offset, timestampMs];
    },
  });
  const problem = valueOf(read)?.problems[0];
  return problem
    ? gap(problem, "Check the brokers.", read.evidence)
    : mapObserved(read, () => least([...firsts.values()]));
}

interface TopicBacklog {
  facts: Facts;
  oldestMs: Observed<number | null>;
}

async function readTopic(
  pipeline: Pipeline,
  name: string,
  group: string | null,
  reads: SharedReads,
): Promise<TopicBacklog> {
  const kafka = reads.kafka(pipeline.kafka.connection);
  const [topic, nowMs] = [kafka.topic(name), Date.now()];
  const target = { topic: name, tokenTopic: name, group, dlq: null, table: null, landing: null };
  const facts: Facts = { ...NO_READINGS, nowMs, target, layout: await topic.layout(`Partitions of ${name}`) };
  const { exists, partitions = [] } = valueOf(facts.layout) ?? {};
  if (!exists || group === null) return { facts, oldestMs: observed(null, []) };
  const reader = kafka.group(group, name);
  // The commits come first, or on a busy topic they could lie past the end that was read.
  facts.commits = await reader.commits(
    partitions.map(({ partition }) => partition),
    () => true,
  );
  [facts.bounds, facts.group] = await Promise.all([
    topic.bounds(nowMs - pipeline.limits.stalledAfterMs, nowMs, `Offsets of ${name}`),
    facts.commits.ok ? reader.members() : facts.commits,
  ]);
  return { facts, oldestMs: await oldestWaiting(topic, facts) };
}

function symptomsOf({ facts, oldestMs }: TopicBacklog): Symptom[] {
  const { layout, commits, bounds, group, target } = facts;
  if (!layout.ok) return [unread("The topic", layout)];
  if (!layout.value.exists) return [{ health: "unknown", summary: `Kafka has no topic ${target.topic}.` }];
  const leaderless = layout.value.partitions.filter(({ leader }) => leader === null).length;
  if (leaderless > 0) return [{ health: "failing", summary: `No broker leads ${plural(leaderless, "partition")}.` }];
  if (target.group === null) return [];
  const failed = [commits, bounds, group, oldestMs].find((read) => !read.ok);
  if (failed) return [unread("The lag", failed)];
  const { partitions = [], unreadable: [silent] = [] } = valueOf(bounds) ?? {};
  if (silent) return [unread("The lag", gap(silent.problem, silent.remedy ?? ""))];
  if (groupUnseen(facts))
    return [{ health: "unknown", summary: "The group has no members and no offsets for the topic." }];
  const positions = partitions.map((own) => ({ ...own, position: positionIn(own.partition, facts) }));
  if (positions.some(({ position }) => position === null))
    return [{ health: "failing", summary: "The group's offset is past the end of the topic." }];
  return positions.some(({ position, logStart }) => position && position < logStart)
    ? [{ health: "failing", summary: "Kafka has deleted offsets that the group has not committed." }]
    : [];
}

export interface Backlog {
  symptoms: Symptom[];
  lag: number | null;
  /** The time of the oldest record that has waited past `limits.stalledAfter`. */
  overdueMs: number | null;
  /** Null where Kafka does not show them. */
  members: number | null;
  evidence: string[];
}

/** How the topics and their group stand now. */
export async function readBacklog(
  pipeline: Pipeline,
  topics: Observed<string[]>,
  group: string | null,
  reads: SharedReads,
): Promise<Backlog> {
  if (!topics.ok)
    return {
      symptoms: [unread("Kafka", topics)],
      lag: null,
      overdueMs: null,
      members: null,
      evidence: topics.evidence,
    };
  const all = await Promise.all(
    topics.value.map((name) => reads.inTurn(pipeline.kafka.connection, () => readTopic(pipeline, name, group, reads))),
  );
  const isCounted = ({ facts }: TopicBacklog): boolean =>
    facts.commits.ok && valueOf(facts.bounds)?.unreadable.length === 0 && !groupUnseen(facts);
  const members = greatest(
    all.map(({ facts }) => valueOf(facts.group)?.members.length || (groupIsEmpty(facts) ? 0 : null)),
  );
  return {
    symptoms: all.flatMap(symptomsOf),
    lag: all.every(isCounted) ? sumOf(all, ({ facts }) => lagOf(facts)) : null,
    overdueMs: least(all.map(({ oldestMs }) => valueOf(oldestMs))),
    members,
    evidence: all.flatMap(({ facts, oldestMs }) =>
      evidenceOf(oldestMs, facts.commits, facts.group, facts.bounds, facts.layout),
    ),
  };
}

/** `isWriting`: rows have reached the destination lately, so the consumer is slow and not stuck. Null where that is not known. */
export function delayIn({ overdueMs, lag }: Backlog, isWriting: boolean | null): Symptom[] {
  if (overdueMs === null) return [];
  const waits = `${lag === null ? "records" : plural(lag, "record")} behind, the oldest by ${formatDuration(Date.now() - overdueMs)}.`;
  const lead = isWriting === false ? "Stalled" : "Lagging";
  return [{ health: isWriting === false ? "failing" : "degraded", summary: `${lead}: ${waits}`, sinceMs: overdueMs }];
}

/** For a consumer that is known by its group alone. */
export function groupStanding({ members, overdueMs, lag }: Backlog): { writer: string | null; symptoms: Symptom[] } {
  if (members !== 0) return { writer: members === null ? null : plural(members, "consumer"), symptoms: [] };
  const summary = `No consumer is running${lag ? `, with ${plural(lag, "record")} waiting` : ""}.`;
  return {
    writer: "Not running",
    symptoms: [{ health: overdueMs === null ? "degraded" : "failing", summary, sinceMs: overdueMs }],
  };
}
