import type { Readings } from "@/lib/model/facts";
import { hasConsumer } from "@/lib/model/pipeline";
import type { RunRequest } from "@/lib/model/request";
import { collectHistory } from "./brokers/collect-history";
import { collectSilences } from "./brokers/collect-silences";
import type { Collection, Step } from "./collection";
import { collectGroup } from "./offsets/collect";
import { collectTopic } from "./topic/collect";

/** What is read of Kafka before anything that lies behind it. */
export function kafkaSteps(request: RunRequest): Step[] {
  const group: Step = { activity: "Sampling the group's offsets", read: collectGroup, settles: true };
  return [
    { activity: "Finding the window's offsets", read: collectTopic, settles: true },
    ...(hasConsumer(request.pipeline) ? [group] : []),
    { activity: "Asking the brokers", read: (collection) => collectBrokers(collection, request), settles: true },
  ];
}

/** Comes after the commits are read, so that a log which ends below one cannot merely have been read earlier. */
async function collectBrokers(collection: Collection, { earlier = [] }: RunRequest): Promise<Partial<Readings>> {
  const { facts, topic } = collection;
  if (!topic || !facts.layout.ok || !facts.layout.value.exists) return {};
  const brokers = topic.brokers();
  const [logDirs, lineage] = await Promise.all([brokers.logDirs(facts.layout.value.partitions), brokers.lineage()]);
  if (!facts.bounds.ok) return { logDirs, lineage };
  const { partitions } = facts.bounds.value;
  const asked = { ...collection, facts: { ...facts, logDirs, lineage } };
  return {
    logDirs,
    lineage,
    logHistory: await collectHistory(asked, topic, partitions, earlier),
    silences: await collectSilences(asked, topic, partitions),
  };
}
