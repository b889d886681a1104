import type { Facts } from "@/lib/model/facts";
import type { EarlierSample, LogHistory } from "@/lib/model/facts/brokers";
import type { PartitionBounds, TopicBounds } from "@/lib/model/facts/kafka";
import { evidenceOf, gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset } from "@/lib/model/span";
import type { TopicReader } from "../client/source";
import type { Collection } from "../collection";
import { fallenBelow, historyOf, type Comparison, type LogNow } from "./log-history";

const CATCH_UP_MS = 1000;

function logsNow(facts: Facts, partitions: PartitionBounds[], again: TopicBounds | null): LogNow[] {
  const committed = valueOf(facts.commits)?.at(-1)?.committed;
  const terms = new Map(valueOf(facts.lineage)?.terms.map((term) => [term.partition, term]));
  const later = new Map(again?.partitions.map((own) => [own.partition, own.highWatermark]));
  return partitions.map(({ partition, highWatermark }) => {
    const term = terms.get(partition) ?? null;
    const end = [term?.end ?? 0n, later.get(partition) ?? 0n].reduce(maxOffset, highWatermark);
    return { partition, end, term, committed: committed?.get(partition) ?? null };
  });
}

function holdsOlder(topic: TopicReader, partitions: PartitionBounds[], atMs: number): Promise<Observed<boolean>> {
  return topic.searchByTime("Records from before that run", [atMs], partitions, async (markAt) => {
    const { offsets } = await markAt(atMs);
    const counts = partitions.map(({ partition, logStart }) => [partition, (offsets.get(partition) ?? 0n) - logStart]);
    return { value: counts.some(([, count = 0]) => count > 0), columns: ["partition", "offsets"], rows: counts };
  });
}

export async function collectHistory(
  { scope, facts, recorder }: Collection,
  topic: TopicReader,
  partitions: PartitionBounds[],
  earlier: EarlierSample[],
): Promise<Observed<LogHistory>> {
  if (!facts.lineage.ok) return facts.lineage;
  const { topicId } = facts.lineage.value;
  const clusterId = valueOf(facts.layout)?.clusterId ?? null;
  const samples = earlier.filter((sample) => sample.topic === facts.target.topic && sample.clusterId === clusterId);
  const cited: Observed<unknown>[] = [];

  let logs = logsNow(facts, partitions, null);
  const short = [
    ...logs.filter(({ end, committed }) => end < (committed ?? 0n)),
    ...samples.flatMap((sample) => fallenBelow(sample, logs)),
  ];
  if (short.length > 0) {
    // A new leader's high watermark lags until its followers have fetched. The end of its log does not.
    if (short.some(({ term }) => term === null)) await recorder.pause(CATCH_UP_MS);
    const again = await topic.bounds(scope.fromMs, scope.toMs, "End offsets, again");
    if (!again.ok) return again;
    const unheard = again.value.unreadable.find((own) => short.some(({ partition }) => partition === own.partition));
    if (unheard) return gap(unheard.problem, "Run again once its leader answers.", again.evidence);
    cited.push(again);
    logs = logsNow(facts, partitions, again.value);
  }

  const comparisons: Comparison[] = [];
  for (const sample of samples) {
    const epochEnds = await topic.brokers().endsSince(sample);
    if (!epochEnds.ok) return epochEnds;
    const byIds = sample.topicId !== null && topicId !== null;
    const unsure = !byIds && fallenBelow(sample, logs).length > 0;
    const older = unsure ? await holdsOlder(topic, partitions, sample.atMs) : observed(false, []);
    if (!older.ok) return older;
    const unanswered = sample.ends.find(
      ({ partition, epoch }) =>
        epoch !== null && !epochEnds.value.has(partition) && logs.some((log) => log.partition === partition),
    );
    if (unanswered && sample.topicId === topicId) {
      const reason = `The leader of partition ${unanswered.partition} did not say where an earlier epoch ends.`;
      return gap(reason, "Run again once the election is over.", epochEnds.evidence);
    }
    cited.push(epochEnds, older);
    comparisons.push({ sample, epochEnds: epochEnds.value, holdsOlder: older.value });
  }
  return observed(historyOf(logs, topicId, comparisons, Date.now()), evidenceOf(facts.lineage, ...cited));
}
