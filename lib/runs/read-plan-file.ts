import { Recorder } from "@/lib/core/evidence/recorder";
import { maskFor } from "@/lib/core/masking/mask";
import { KafkaSource } from "@/lib/kafka/client/source";
import { logOf, type SavedRecord } from "@/lib/kafka/replay/saved-records";
import { byPartition, groupBy } from "@/lib/model/grouping";
import type { KafkaConnection, Pipeline } from "@/lib/model/pipeline";
import type { PlanFile } from "@/lib/model/plan";
import { spanOf, unite } from "@/lib/model/span";

/** Reads a file's records as Kafka has them. Returns what kept any of them from being read. */
export async function readPlanFile(
  file: PlanFile,
  { pipeline, connection }: { pipeline: Pipeline; connection: KafkaConnection },
  signal: AbortSignal,
  take: (record: SavedRecord) => void,
): Promise<string[]> {
  const kafka = new KafkaSource(connection, new Recorder(signal, pipeline.limits, maskFor(pipeline)));
  const log = logOf(file.topic, file.cluster);
  const problems: string[] = [];
  try {
    for (const [topic, reads] of groupBy(file.reads, (read) => read.topic)) {
      const originals = new Map(reads.map((read) => [`${read.partition}:${read.firstOffset}`, read.letterOf]));
      const reader = kafka.topic(topic);
      const layout = await reader.layout();
      const read = !layout.ok
        ? layout
        : await reader.read({
            title: "Records to replay",
            spans: new Map([...byPartition(reads)].map(([partition, own]) => [partition, unite(own.map(spanOf))])),
            columns: [],
            visit: ({ partition, offset, key, value, headers, everyHeader = [...headers] }) => {
              const original = originals.get(`${partition}:${offset}`);
              const place = original ? { ...original, offset: BigInt(original.offset) } : { partition, offset };
              const own = everyHeader.filter(([name]) => !original || !name.startsWith("__connect.errors."));
              take({ log, ...place, headers: own, key, value });
              return null;
            },
          });
      problems.push(...(read.ok ? read.value.problems : [`${read.reason} ${read.remedy}`]));
    }
    return problems;
  } finally {
    kafka.close();
  }
}
