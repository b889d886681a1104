import { subjectsOf, type Fault, type Subject } from "@/lib/core/doctor/findings";
import type { Horizon } from "@/lib/model/checkup";
import type { KafkaConnection } from "@/lib/model/connections";
import type { Facts } from "@/lib/model/facts";
import type { PartitionBounds, TopicSettings } from "@/lib/model/facts/kafka";
import { gap, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset, unite } from "@/lib/model/span";
import { formatCount } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";
import type { TopicReader } from "../client/source";
import { requireWhole } from "../topic/collect-records";
import { isDenial, kafkaFault, type Examination } from "./examination";

const CHECK_LEADERS = "Check that every partition has a leader whose advertised address can be reached from here.";

export const topicChecks = (
  prefix: string,
  system: string,
): Record<"partitions" | "config" | "offsets" | "records", Subject> =>
  subjectsOf(prefix, system, {
    partitions: "Partitions",
    config: "Topic config",
    offsets: "Offsets by time",
    records: "Records",
  });

interface TopicUnderTest {
  connection: KafkaConnection;
  name: string;
  reader: TopicReader;
  checks: ReturnType<typeof topicChecks>;
  horizon: Horizon["of"];
  ifAbsent: Fault;
}

export interface TopicFindings extends Pick<Facts, "layout" | "topicSettings" | "bounds"> {
  /** False where the cluster could not be asked at all. */
  answers: boolean;
  readable: boolean;
  oldestMs: number | null;
}

/**
 * A fetch is refused without Read even where it would bring nothing, so an empty topic can be tried too. On a tiered
 * topic, only the first record tries the remote store.
 */
export async function tryFetch(reader: TopicReader, partitions: PartitionBounds[]): Promise<Observed<unknown>> {
  const spans = new Map(
    partitions.map(({ partition, logStart, highWatermark }) => {
      const ends = [logStart, maxOffset(logStart, highWatermark - 1n)];
      return [partition, unite(ends.map((start) => ({ start, end: start + 1n })))];
    }),
  );
  const read = await reader.read({
    title: "First and last records",
    spans,
    columns: ["partition", "offset", "timestamp"],
    visit: (record) => () => [record.partition, record.offset, record.timestampMs],
  });
  return requireWhole(read, CHECK_LEADERS);
}

function readOldest(reader: TopicReader, partitions: PartitionBounds[]): Promise<Observed<number | null>> {
  return reader.searchByTime("Oldest record", [0], partitions, async (markAt) => {
    const { firstRecordMs } = await markAt(0);
    return { value: firstRecordMs, columns: ["timestamp"], rows: [[firstRecordMs]] };
  });
}

function describeRetention(settings: TopicSettings | null): string {
  if (!settings) return "Its retention is not known.";
  const { retentionMs, retentionBytes, compacted } = settings;
  return [
    retentionMs === null ? "Records do not expire by age" : `Records are kept for ${formatDuration(retentionMs)}`,
    typeof retentionBytes === "number" ? `, up to ${formatCount(retentionBytes)} bytes a partition` : "",
    compacted ? ", and it is compacted." : ".",
    retentionBytes === undefined ? " The broker does not say whether it has a limit on size." : "",
  ].join("");
}

/** The four reads that a run makes of any topic. */
export async function examineTopic(
  { findings, outages, scope }: Examination,
  topic: TopicUnderTest,
): Promise<TopicFindings> {
  const { connection, name, reader, checks } = topic;
  const layout = await outages.through(
    connection,
    () => reader.layout(),
    (failure) => !isDenial(failure) && !failure.reason.includes(" for topic "),
  );
  const unread = { layout, answers: true, readable: false, oldestMs: null };
  const stop = (why: string, answers = true): TopicFindings => {
    findings.notTried(Object.values(checks), why);
    return { ...unread, answers, topicSettings: gap(why, ""), bounds: gap(why, "") };
  };

  if (!layout.ok && !isDenial(layout)) {
    findings.read(checks.partitions, layout);
    return stop("Kafka could not be asked.", false);
  }
  if (layout.ok && !layout.value.exists) {
    findings.judged(checks.partitions, { faults: [topic.ifAbsent] }, layout);
    return stop("The topic does not exist.");
  }
  findings.read(checks.partitions, layout, kafkaFault);
  const topicSettings = await reader.settings();
  findings.read(checks.config, topicSettings, kafkaFault);
  if (!layout.ok) return stop("The topic's partitions are not known.");

  const bounds = await reader.bounds(scope.fromMs, scope.toMs);
  const partitions = valueOf(bounds)?.partitions ?? [];
  const unreadable = valueOf(bounds)?.unreadable[0];
  const oldest = bounds.ok ? await readOldest(reader, partitions) : bounds;
  const failure = unreadable ? gap(unreadable.problem, unreadable.remedy ?? CHECK_LEADERS) : oldest;
  findings.judged(checks.offsets, { faults: failure.ok ? [] : [kafkaFault(failure)] }, bounds, oldest);
  if (partitions.length === 0) return stop("No partition's offsets are known.");

  const fetched = await tryFetch(reader, partitions);
  findings.read(checks.records, fetched, kafkaFault);
  const oldestMs = valueOf(oldest);
  const state = !failure.ok ? "Not every partition answered. " : oldestMs === null ? "It holds no records. " : "";
  findings.horizons.push({
    of: topic.horizon,
    name,
    since: oldestMs === null ? null : new Date(oldestMs).toISOString(),
    retentionMs: valueOf(topicSettings)?.retentionMs ?? null,
    detail: state + describeRetention(valueOf(topicSettings)),
  });
  return { ...unread, topicSettings, bounds, readable: fetched.ok, oldestMs };
}
