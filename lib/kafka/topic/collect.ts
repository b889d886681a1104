import type { Facts } from "@/lib/model/facts";
import { gap, type Gap } from "@/lib/model/observed";
import type { Collection } from "../collection";
import { takeInEdges } from "./collect-edges";
import { takeInStrays } from "./collect-strays";
import { withUndated } from "./collect-undated";

const MOST_BINS = 40;
const BIN_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];

type TopicFacts = Pick<Facts, "layout" | "topicSettings" | "bounds" | "timeMarks">;

/** The start of each bin of the chart. All but the first fall on round times. */
export function binStarts(fromMs: number, toMs: number): number[] {
  const stepMs = 1000 * (BIN_SECONDS.find((seconds) => (toMs - fromMs) / (1000 * seconds) <= MOST_BINS) ?? 86_400);
  const starts = [fromMs];
  for (let atMs = fromMs - (fromMs % stepMs) + stepMs; atMs < toMs; atMs += stepMs) starts.push(atMs);
  return starts;
}

export async function collectTopic(collection: Collection): Promise<TopicFacts> {
  const { scope, facts, topic } = collection;
  const without = (missing: Gap): TopicFacts => ({
    layout: missing,
    topicSettings: missing,
    bounds: missing,
    timeMarks: missing,
  });
  if (!topic) {
    const why = facts.connectorSettings.ok ? "" : ` ${facts.connectorSettings.reason}`;
    return without(gap(`The topic could not be found from the connector.${why}`, "Name it in `kafka.topic`."));
  }
  const layout = await topic.layout();
  if (!layout.ok) return without(layout);
  if (!layout.value.exists) {
    return { ...without(gap("The topic does not exist.", "Check `kafka.topic`.", layout.evidence)), layout };
  }
  const [topicSettings, cut] = await Promise.all([topic.settings(), topic.bounds(scope.fromMs, scope.toMs)]);
  const here = { topic: facts.target.topic, clusterId: layout.value.clusterId ?? null };
  const edged = await takeInEdges(topic, cut, scope.edges, here);
  const bounds =
    scope.toMs > scope.fromMs ? await withUndated(collection, await takeInStrays(topic, edged, scope)) : edged;
  const timeMarks = bounds.ok
    ? await topic.timeMarks(binStarts(scope.fromMs, scope.toMs), bounds.value.partitions)
    : bounds;
  return { layout, topicSettings, bounds, timeMarks };
}
