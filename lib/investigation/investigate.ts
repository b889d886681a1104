import { withoutRules } from "@/lib/core/stage";
import { kafkaSteps } from "@/lib/kafka/steps";
import { edgesSeen } from "@/lib/kafka/topic/collect-edges";
import type { RunRequest, RunResult } from "@/lib/model/request";
import type { Progress } from "@/lib/model/run-state";
import type { Stage } from "@/lib/model/stage";
import { kindOf } from "@/lib/pipelines";
import { scopeOf, withSources } from "@/lib/pipelines/sources";
import { betweenUpstreamSteps } from "@/lib/upstream/collect";
import { caseOf, chainOf, diagnose, stagesOf } from "./diagnose";
import { previewsFor, storedFacts, withPayloadsOfTrouble } from "./snapshot";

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
export async function investigate(request: RunRequest, { signal, onProgress }: Hooks): Promise<RunResult> {
  const { id, pipeline, window, edges } = request;
  const upstream = request.upstream?.kind ?? pipeline.upstream?.gives ?? null;
  const question = { fromMs: Date.parse(window.from), toMs: Date.parse(window.to), upstream, ...(edges && { edges }) };
  const kind = kindOf(pipeline);
  let scope = scopeOf(kind, pipeline, question);
  const startedAt = new Date().toISOString();
  const steps = betweenUpstreamSteps(request, [...kafkaSteps(request), ...kind.steps(request)], (collection) => [
    kind.idSearch(collection, pipeline),
    caseOf(scope, collection.facts),
  ]);
  let stages: Progress["stages"] = chainOf(scope).map((stage) => ({ id: stage.id, result: null }));
  const report = (activity: string, stepsDone: number): void => {
    onProgress({ activity, stepsDone, stepsTotal: steps.length + 1, stages });
  };

  report(scope.connector === null ? "Starting" : "Reading the connector", 0);
  const read = await withSources(kind, pipeline, question, signal, async (opened) => {
    let collection = opened;
    for (const [index, step] of steps.entries()) {
      report(step.activity, index + 1);
      const facts = { ...collection.facts, ...(await step.read(collection)) };
      scope = { ...scope, ...kind.discovered?.(facts) };
      collection = { ...collection, scope, facts };
      signal.throwIfAborted();
      if (!step.settles) continue;
      stages = stagesOf(caseOf(scope, collection.facts)).map((stage) => ({
        id: stage.id,
        result: isSettled(stage) ? withoutRules(stage) : null,
      }));
    }
    return collection;
  });

  const { recorder } = read;
  const facts = kind.shown?.(read) ?? read.facts;
  const diagnosis = diagnose(scope, facts);
  const records = previewsFor(diagnosis.offsetMap, facts, recorder.redactor);
  return {
    formatVersion: 1,
    scope,
    facts: storedFacts(facts, kind.stored?.(facts)),
    ...(request.isCheck && { trail: { seen: edgesSeen(facts), kept: kind.kept?.(read, request, diagnosis) ?? null } }),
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
