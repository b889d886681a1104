import pMap from "p-map";
import { Findings, type Fault, type Finding } from "@/lib/core/doctor/findings";
import { Outages } from "@/lib/core/doctor/outages";
import type { Checkup, Issue, PipelineCheckup } from "@/lib/model/checkup";
import { distinct, groupBy } from "@/lib/model/grouping";
import type { Pipeline } from "@/lib/model/pipeline";
import { kindOf } from "@/lib/pipelines";
import { withEachTopic } from "@/lib/pipelines/each-topic";
import { examineUpstream } from "@/lib/upstream/doctor";

// Enough to hide the latency of a large config, and few enough for a production server not to notice.
export const PIPELINES_AT_ONCE = 4;
const WINDOW_MS = 15 * 60_000;
// What is older than this has had time to be inserted and logged.
const SETTLE_MS = 60_000;

async function examine(pipeline: Pipeline, outages: Outages, signal: AbortSignal): Promise<Examined[]> {
  const toMs = Date.now() - SETTLE_MS;
  const [kind, question] = [kindOf(pipeline), { fromMs: toMs - WINDOW_MS, toMs, upstream: null }];
  const examined = await withEachTopic(kind, pipeline, question, signal, async (collection) => {
    const findings = new Findings();
    const examination = { ...collection, pipeline, findings, outages };
    if (pipeline.upstream) await examineUpstream(examination, pipeline.upstream);
    await kind.examineDestination(examination, await kind.examineTopic(examination));
    const { checks, horizons } = findings;
    const { evidence } = collection.recorder;
    return { pipeline: pipeline.id, timezone: pipeline.timezone, checks, horizons, evidence };
  });
  return "only" in examined ? [examined.only] : examined.topics.map(({ topic, result }) => ({ ...result, topic }));
}

/** Makes each read that a run would make, through the same sources. It changes nothing, and only cancelling rejects. */
export async function examinePipelines(pipelines: Pipeline[], signal: AbortSignal): Promise<Examined[]> {
  const outages = new Outages();
  const examineOne = (pipeline: Pipeline): Promise<Examined[]> => examine(pipeline, outages, signal);
  return (await pMap(pipelines, examineOne, { concurrency: PIPELINES_AT_ONCE })).flat();
}

export type Examined = Omit<PipelineCheckup, "checks"> & { checks: Finding[] };

export interface StoreState {
  location: string | null;
  fault: Fault | null;
}

const keyOf = ({ key, cause, fix }: Fault): string => key ?? `${cause}\n${fix}`;

/** Tells each cause once, and gathers the grants by the server that they are for. */
export function reportOf(checkedAt: string, store: StoreState, examined: Examined[]): Checkup {
  const met = [
    ...(store.fault ? [{ fault: store.fault, pipelines: [] }] : []),
    ...examined.flatMap(({ pipeline, checks }) =>
      checks.flatMap(({ faults }) => faults.map((fault) => ({ fault, pipelines: [pipeline] }))),
    ),
  ].sort((a, b) => Number(a.fault.severity === "warning") - Number(b.fault.severity === "warning"));

  const issues = new Map<string, Issue>();
  for (const { fault, pipelines } of met) {
    const { severity, cause, fix } = fault;
    const issue = issues.get(keyOf(fault)) ?? { number: issues.size + 1, severity, cause, fix, pipelines };
    issues.set(keyOf(fault), { ...issue, pipelines: distinct([...issue.pipelines, ...pipelines]) });
  }
  const byServer = groupBy(
    met.flatMap(({ fault }) => fault.grants ?? []),
    ({ where }) => where,
  );
  return {
    schemaVersion: 1,
    checkedAt,
    ok: met.every(({ fault }) => fault.severity !== "problem"),
    store: { opens: store.fault === null, location: store.location },
    issues: [...issues.values()],
    grants: [...byServer].map(([where, grants]) => ({
      where,
      language: grants[0]?.language ?? "sql",
      text: distinct(grants.map(({ line }) => line)).join("\n"),
    })),
    pipelines: examined.map(({ checks, ...rest }) => ({
      ...rest,
      checks: checks.map(({ faults, ...check }) => ({
        ...check,
        issues: distinct(faults.flatMap((fault) => issues.get(keyOf(fault))?.number ?? [])),
      })),
    })),
  };
}
