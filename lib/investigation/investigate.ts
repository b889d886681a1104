import { withTable } from "@/lib/kafka/collection";
import { edgesSeen } from "@/lib/kafka/topic/collect-edges";
import type { Progress } from "@/lib/model/progress";
import type { RunRequest } from "@/lib/model/request";
import type { Snapshot } from "@/lib/model/run";
import type { Stage } from "@/lib/model/stage";
import { keepsakeOf, type Bearing } from "@/lib/pipelines/clickhouse/memory/collect";
import { withPartitionAliases } from "@/lib/pipelines/clickhouse/table/partition-aliases";
import { chainFor } from "./chain";
import { diagnose } from "./diagnose";
import { withPayloadsOfTrouble } from "./payloads";
import { previewsFor, storedFacts } from "./snapshot";
import { scopeOf, withSources } from "./sources";
import { stepsFor } from "./steps";

export interface Hooks {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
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
  const { id, pipeline, window, edges } = request;
  const upstream = request.upstream?.kind ?? pipeline.upstream?.gives ?? null;
  const scope = scopeOf(pipeline, {
    fromMs: Date.parse(window.from),
    toMs: Date.parse(window.to),
    upstream,
    ...(edges && { edges }),
  });
  const startedAt = new Date().toISOString();
  const taken: { bearing: Bearing | null } = { bearing: null };
  const steps = stepsFor(request, (bearing) => (taken.bearing = bearing));
  let stages: Progress["stages"] = chainFor(scope).map((stage) => ({ id: stage.id, result: null }));
  const report = (activity: string, stepsDone: number): void => {
    onProgress({ activity, stepsDone, stepsTotal: steps.length + 1, stages });
  };

  report(scope.connector === null ? "Starting" : "Reading the connector", 0);
  const read = await withSources(pipeline, scope, signal, async (opened) => {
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
    return collection;
  });

  const { recorder, clickhouse } = read;
  const aliases = clickhouse?.partitionAliases;
  const facts = aliases ? withPartitionAliases(read.facts, aliases.of) : read.facts;
  const diagnosis = diagnose(scope, facts);
  const records = previewsFor(diagnosis.offsetMap, facts, recorder.redactor);
  const { bearing } = taken;
  request.onChecked?.({
    seen: edgesSeen(facts),
    kept: bearing && keepsakeOf(withTable(read), { id, pipeline, offsetMap: diagnosis.offsetMap }, bearing),
  });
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
      ...withPayloadsOfTrouble({ records, evidence: recorder.evidence }, diagnosis, {
        mask: recorder.mask,
        idParts: scope.identity?.length ?? 0,
      }),
    },
  };
}
