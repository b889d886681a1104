import type { BrokerReadings } from "@/lib/model/facts/brokers";
import type { RunRequest } from "@/lib/model/request";
import type { Collection } from "../collection";
import { collectHistory } from "./collect-history";
import { collectSilences } from "./collect-silences";

/** Comes after the commits are read, so that a log which ends below one cannot merely have been read earlier. */
export async function collectBrokers(
  collection: Collection,
  { earlier = [] }: Pick<RunRequest, "earlier">,
): Promise<Partial<BrokerReadings>> {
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
