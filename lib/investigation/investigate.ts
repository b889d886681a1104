import { diagnose } from "@/lib/diagnosis/diagnose";
import type { Readings } from "@/lib/model/facts";
import { mapObserved, observed, type Observed } from "@/lib/model/observed";
import type { Progress } from "@/lib/model/progress";
import type { RunRequest, UpstreamClaim } from "@/lib/model/request";
import type { Snapshot } from "@/lib/model/run";
import type { Stage } from "@/lib/model/stage";
import { readUpstream } from "@/lib/sources/upstream/source";
import { chainFor } from "@/lib/stages/chain";
import type { Collection } from "@/lib/stages/collection";
import { collectLettersAndRows } from "@/lib/stages/dead-letters/collect-rows";
import { collectInserts } from "@/lib/stages/insert/collect";
import { collectTopic } from "@/lib/stages/kafka/collect";
import { collectGroup } from "@/lib/stages/offsets/collect";
import { collectTable } from "@/lib/stages/partition/collect-table";
import { collectUpstreamIds } from "@/lib/stages/upstream/collect";
import { checkIdentities } from "./identity-check";
import { withPartitionAliases } from "./partition-aliases";
import { previewsFor, storedFacts } from "./snapshot";
import { scopeOf, withSources } from "./sources";

export interface Hooks {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

interface Step {
  activity: string;
  read: (collection: Collection) => Promise<Partial<Readings>>;
  /** Whether to work out again which stages are settled. After the records are in, that costs a whole diagnosis. */
  settles?: true;
}

// The order is what makes a gap a loss. Whatever the group had committed is in the logs when they are read, and
// whatever the logs show is in the table, or the dead-letter topic, when those are.
const PIPELINE_STEPS: Step[] = [
  { activity: "Finding the window's offsets", read: collectTopic, settles: true },
  { activity: "Sampling the group's offsets", read: collectGroup, settles: true },
  { activity: "Calling ClickHouse's nodes", read: collectTable },
  { activity: "Reading the insert logs", read: collectInserts, settles: true },
  { activity: "Reading records and looking up their ids", read: checkIdentities },
  { activity: "Reading dead letters", read: collectLettersAndRows },
];

/** Upstream is asked first, so that whatever it lists has had the longest to reach Kafka. */
function stepsFor({ pipeline, window, upstream }: RunRequest): Step[] {
  const source = upstream ? null : pipeline.upstream;
  let claim: Observed<UpstreamClaim> | null = upstream && observed(upstream, []);
  if (!claim && !source) return PIPELINE_STEPS;
  const ask: Step["read"] = async ({ recorder }) => {
    if (source) claim = await readUpstream(source, pipeline.identity, window, recorder);
    return claim
      ? { upstreamCount: mapObserved(claim, (said) => (said.kind === "ids" ? said.ids.length : said.count)) }
      : {};
  };
  const compare: Step["read"] = async (collection) =>
    claim?.ok && claim.value.kind === "ids"
      ? { upstreamIds: await collectUpstreamIds(collection, claim.value.ids) }
      : {};
  return [
    { activity: "Asking upstream", read: ask },
    ...PIPELINE_STEPS,
    { activity: "Comparing with upstream", read: compare },
  ];
}

/** Less evidence never makes a stage greener, so one that is clear on part of the facts is clear on all of them. */
function isSettled({ id, status, findings }: Stage): boolean {
  if (status === "ok" || status === "skipped") return true;
  return (
    (id === "kafka" || id === "connector") &&
    findings.every(({ effect, when }) => effect !== "unknown" && when === "now")
  );
}

/** Reads the pipeline and diagnoses it. A source that fails becomes a gap in the facts. Only cancelling rejects. */
export async function investigate(request: RunRequest, { signal, onProgress }: Hooks): Promise<Snapshot> {
  const { id, pipeline, window } = request;
  const upstream = request.upstream?.kind ?? pipeline.upstream?.gives ?? null;
  const scope = scopeOf(pipeline, { fromMs: Date.parse(window.from), toMs: Date.parse(window.to), upstream });
  const startedAt = new Date().toISOString();
  const steps = stepsFor(request);
  let stages: Progress["stages"] = chainFor(scope).map((stage) => ({ id: stage.id, result: null }));
  const report = (activity: string, stepsDone: number): void => {
    onProgress({ activity, stepsDone, stepsTotal: steps.length + 1, stages });
  };

  report(scope.connector === null ? "Starting" : "Reading the connector", 0);
  const { facts, recorder } = await withSources(pipeline, scope, signal, async (opened) => {
    let collection = opened;
    for (const [index, step] of steps.entries()) {
      report(step.activity, index + 1);
      collection = { ...collection, facts: { ...collection.facts, ...(await step.read(collection)) } };
      signal.throwIfAborted();
      if (!step.settles) continue;
      stages = diagnose(scope, collection.facts).stages.map((stage) => ({
        id: stage.id,
        result: isSettled(stage) ? stage : null,
      }));
    }
    const aliases = collection.clickhouse.partitionAliases;
    return aliases ? { ...collection, facts: withPartitionAliases(collection.facts, aliases.of) } : collection;
  });

  const diagnosis = diagnose(scope, facts);
  return {
    formatVersion: 1,
    scope,
    facts: storedFacts(facts),
    run: {
      schemaVersion: 1,
      id,
      pipeline: pipeline.id,
      window,
      timezone: pipeline.timezone,
      startedAt,
      finishedAt: new Date().toISOString(),
      ...(pipeline.impact && { impact: pipeline.impact }),
      ...diagnosis,
      records: previewsFor(diagnosis.offsetMap, facts, recorder.redactor),
      evidence: recorder.evidence,
    },
  };
}
