import { randomUUID } from "node:crypto";
import type { Pipeline, Produced, TimeWindow } from "@/lab";
import { parseConfig } from "@/lib/config/load";
import { investigate, type Hooks } from "@/lib/investigation/investigate";
import type { Bucket } from "@/lib/model/accounting";
import type { Evidence } from "@/lib/model/evidence";
import { runSchema, type Run } from "@/lib/model/run";
import type { Finding, StageId } from "@/lib/model/stage";
import { parseRunInput } from "@/lib/runs/verbs/run-input";
import { configFor, PIPELINE_ID, type ConfigChanges } from "./config";

export interface RunOptions extends ConfigChanges, Partial<Hooks> {
  /** Upstream's claim, as it is typed into the form. */
  offsets?: string;
  topic?: string;
  claim?: { count: number } | { ids: string };
}

/** Investigates in this process, from the same config text and input as the command line. */
export async function runOn(
  subject: { pipeline: Pick<Pipeline, "lab" | "names">; window: TimeWindow },
  options: RunOptions = {},
): Promise<Run> {
  const { signal = new AbortController().signal, onProgress = () => undefined, claim, offsets, topic } = options;
  const config = parseConfig(configFor(subject.pipeline, options), "rowtrace.yaml", {});
  const request = parseRunInput(
    config,
    { pipeline: PIPELINE_ID, ...subject.window, ...claim, offsets, topic },
    new Date(),
  );
  const { run } = await investigate({ id: randomUUID(), ...request }, { signal, onProgress });
  return runSchema.parse(run);
}

export function statusesOf(run: Run): Record<string, string> {
  return Object.fromEntries(run.stages.map(({ id, status }) => [id, status]));
}

export function findingsOf(run: Run, stage: StageId): Finding[] {
  return run.stages.find(({ id }) => id === stage)?.findings ?? [];
}

/** The buckets that hold anything, so that comparing with `toEqual` also says that the others are empty. */
export function countsOf(run: Run): Record<string, number> {
  return Object.fromEntries(Object.entries(run.accounting ?? {}).filter(([, count]) => count > 0));
}

export function evidenceTitled(run: Run, title: string): Evidence {
  const evidence = run.evidence.find((candidate) => candidate.title === title);
  if (!evidence) throw new Error(`The run has no "${title}" among ${run.evidence.map((e) => e.title).join(", ")}.`);
  return evidence;
}

export function placesOf(records: Pick<Produced, "partition" | "offset">[]): string[] {
  return records.map(({ partition, offset }) => `${partition}:${offset}`).sort();
}

/** Every offset that the run puts in a bucket, in the form that `placesOf` gives. */
export function placesIn(run: Run, bucket: Bucket): string[] {
  const ranges = run.ranges.filter((range) => range.bucket === bucket);
  return placesOf(
    ranges.flatMap(({ partition, firstOffset, lastOffset }) =>
      Array.from({ length: Number(lastOffset) - Number(firstOffset) + 1 }, (_, index) => ({
        partition,
        offset: BigInt(firstOffset) + BigInt(index),
      })),
    ),
  );
}
