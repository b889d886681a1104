import type { EarlierSample } from "@/lib/model/facts/brokers";
import type { Pipeline } from "@/lib/model/pipeline";
import type { RunStore } from "@/lib/store/runs";

const MOST_RUNS = 50;

/**
 * Usually just the last run's. One that was made during an outage, or while the config pointed elsewhere, does not
 * stand for those before it. The cluster's id is not known yet, so addresses say how far back to look.
 */
export async function earlierSamples(runs: RunStore, { id, kafka }: Pipeline): Promise<EarlierSample[]> {
  const samples: EarlierSample[] = [];
  for await (const sample of runs.samples(id, MOST_RUNS)) {
    if (sample.topic !== (kafka.topic ?? sample.topic)) continue;
    samples.push(sample);
    if (sample.whole && sample.brokers.some((broker) => kafka.connection.brokers.includes(broker))) break;
  }
  return samples;
}
