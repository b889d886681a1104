import type { Facts } from "@/lib/model/facts";
import type { Lineage } from "@/lib/model/facts/brokers";
import type { PartitionBounds, TopicBounds } from "@/lib/model/facts/kafka";
import { evidenceOf, observed, valueOf, type Observed } from "@/lib/model/observed";
import type { Edge, Edges } from "@/lib/model/scope";
import { maxOffset, minOffset } from "@/lib/model/span";
import type { TopicReader } from "../client/source";

/** The start may also move forward, past what was checked already, but only while those offsets hold the same records. */
export function stretched(bounds: PartitionBounds, { first, next }: Edge, sameLog: boolean): PartitionBounds {
  const retained = (offset: string): bigint =>
    maxOffset(bounds.logStart, minOffset(BigInt(offset), bounds.highWatermark));
  const wanted = first === null ? bounds.windowStart : retained(first);
  const windowStart = sameLog ? wanted : minOffset(wanted, bounds.windowStart);
  const windowEnd = [windowStart, next === null ? 0n : retained(next)].reduce(maxOffset, bounds.windowEnd);
  return { ...bounds, windowStart, windowEnd };
}

export function withinEdges(partitions: PartitionBounds[], edges: Edges, now: Lineage | null): PartitionBounds[] {
  // An earlier topic's offsets name other records here, and no check has seen any of this one's.
  if (now?.topicId && now.topicId !== edges.topicId) {
    return partitions.map((own) => ({ ...own, windowStart: own.logStart }));
  }
  const edgeOf = new Map(edges.partitions.map((edge) => [edge.partition, edge]));
  // A record from a fast clock is the first "after" every time until that clock's, so each window would begin with it.
  const epochs = new Map(now?.topicId ? now.terms.map(({ partition, epoch }) => [partition, epoch]) : []);
  return partitions.map((own) => {
    const edge = edgeOf.get(own.partition);
    return edge ? stretched(own, edge, epochs.get(own.partition) === edge.epoch) : own;
  });
}

/** Of several topics' edges, those of one. */
function edgesOf(topic: string | null, edges: Edges): Edges {
  if (!edges.partitions.some(({ of }) => of)) return edges;
  const partitions = edges.partitions.filter(({ of }) => of?.topic === topic);
  return { ...edges, topic, topicId: partitions[0]?.of?.topicId ?? null, partitions };
}

/** Makes the window begin where the check before it ended. */
export async function takeInEdges(
  topic: TopicReader,
  bounds: Observed<TopicBounds>,
  given: Edges | undefined,
  here: { topic: string | null; clusterId: string | null },
): Promise<Observed<TopicBounds>> {
  if (!bounds.ok || !given) return bounds;
  const edges = edgesOf(here.topic, given);
  if (edges.topic !== null && (edges.topic !== here.topic || edges.clusterId !== here.clusterId)) return bounds;
  const lineage = edges.topicId === null ? observed(null, []) : await topic.brokers().lineage();
  const partitions = withinEdges(bounds.value.partitions, edges, valueOf(lineage));
  return observed({ ...bounds.value, partitions }, evidenceOf(bounds, lineage));
}

/** The offsets that a run's window came to, and those from its end to the end of the log. */
export function edgesSeen(facts: Facts): { window: Edges; beyond: Edges } | null {
  const [bounds, { topic }] = [valueOf(facts.bounds), facts.target];
  if (!bounds || topic === null) return null;
  const { topicId = null, terms = [] } = valueOf(facts.lineage) ?? {};
  const epochs = new Map(terms.map(({ partition, epoch }) => [partition, epoch]));
  const between = (first: "windowStart" | "windowEnd", next: "windowEnd" | "highWatermark"): Edges => ({
    topic,
    clusterId: valueOf(facts.layout)?.clusterId ?? null,
    topicId,
    partitions: bounds.partitions.map((own) => ({
      partition: own.partition,
      epoch: epochs.get(own.partition) ?? null,
      first: String(own[first]),
      next: String(own[next]),
    })),
  });
  return { window: between("windowStart", "windowEnd"), beyond: between("windowEnd", "highWatermark") };
}
