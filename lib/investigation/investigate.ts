import { withoutRules } from "@/lib/core/stage";
import type { Collection } from "@/lib/kafka/collection";
import { kafkaSteps } from "@/lib/kafka/steps";
import { edgesSeen } from "@/lib/kafka/topic/collect-edges";
import { missingIn } from "@/lib/model/accounting";
import type { LedgerPage } from "@/lib/model/facts/memory";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { RunRequest, RunResult } from "@/lib/model/request";
import type { Progress } from "@/lib/model/run-state";
import type { Scope } from "@/lib/model/scope";
import type { Stage } from "@/lib/model/stage";
import { kindOf } from "@/lib/pipelines";
import { withEachTopic } from "@/lib/pipelines/each-topic";
import { withRoomFor } from "@/lib/pipelines/heap";
import { scopeOf } from "@/lib/pipelines/sources";
import { betweenUpstreamSteps } from "@/lib/upstream/collect";
import { plural } from "@/lib/wording/count";
import { caseOf, chainOf, diagnose, stagesOf } from "./diagnose";
import { followRecord } from "./find/follow";
import { missingAmountOf } from "./missing-amount";
import { inLightOf, reconciliationOf } from "./reconcile";
import { combined, type Investigated } from "./several-topics/combine";
import { asCleanCheck, previewsFor, storedFacts, withPayloadsOfTrouble } from "./snapshot";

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

const undecided = (scope: Scope): Progress["stages"] => chainOf(scope).map(({ id }) => ({ id, result: null }));

/** Takes the steps of one topic, and diagnoses it. */
async function investigateTopic(
  request: RunRequest,
  opened: Collection,
  signal: AbortSignal,
  onProgress: Hooks["onProgress"],
): Promise<Investigated> {
  const kind = kindOf(request.pipeline);
  const steps = betweenUpstreamSteps(request, [...kafkaSteps(request), ...kind.steps(request)], (collection) => [
    kind.idSearch(collection, request.pipeline),
    caseOf(collection.scope, collection.facts),
  ]);
  let stages = undecided(opened.scope);
  let read = opened;
  const take = async (own: typeof steps): Promise<Collection> => {
    for (const step of own) {
      onProgress({ activity: step.activity, stepsDone: steps.indexOf(step) + 1, stepsTotal: steps.length + 1, stages });
      const facts = { ...read.facts, ...(await step.read(read)) };
      read = { ...read, scope: { ...read.scope, ...kind.discovered?.(facts) }, facts };
      signal.throwIfAborted();
      if (!step.settles) continue;
      stages = stagesOf(caseOf(read.scope, facts)).map((stage) => ({
        id: stage.id,
        result: isSettled(stage) ? withoutRules(stage) : null,
      }));
    }
    return read;
  };

  const beforeRecords = steps.findLastIndex(({ settles }) => settles) + 1;
  const { scope, facts } = await take(steps.slice(0, beforeRecords));
  const offsets = sumOf(valueOf(facts.bounds)?.partitions ?? [], (own) => Number(own.windowEnd - own.windowStart));
  return withRoomFor(Math.min(offsets, scope.limits.maxRecords), signal, async () =>
    diagnoseTopic(request, await take(steps.slice(beforeRecords))),
  );
}

async function diagnoseTopic(request: RunRequest, read: Collection): Promise<Investigated> {
  const kind = kindOf(request.pipeline);
  const { scope, recorder } = read;
  const facts = kind.shown?.(read) ?? read.facts;
  const diagnosis = diagnose(scope, facts);
  if (recorder.mask) for (const record of diagnosis.plan?.records ?? []) record.digest = undefined;
  const records = await previewsFor(read, diagnosis.offsetMap);
  const kept = request.isCheck ? kind.kept?.(read, request, diagnosis) : null;
  const { amount } = request.pipeline.impact ?? {};
  const missingAmount = amount && missingIn(diagnosis.accounting) > 0 && (await missingAmountOf(read, amount));
  return {
    scope,
    followed: request.follow && (await followRecord(read, request.follow, diagnosis)),
    figures: [facts.figures],
    ...(missingAmount && { missingAmount }),
    ...(recorder.cost.queries > 0 && { cost: recorder.cost }),
    facts: storedFacts(facts, kind.stored?.(facts)),
    trail: { seen: edgesSeen(facts), kept: kept ? [kept] : [], searchedMs: kind.searchedMs?.(facts) },
    ...diagnosis,
    ...withPayloadsOfTrouble({ records, evidence: recorder.evidence }, diagnosis, {
      mask: recorder.mask,
      idParts: scope.identity?.length ?? 0,
    }),
  };
}

/** Reads the pipeline and diagnoses it. A source that fails becomes a gap in the facts. Only cancelling rejects. */
export async function investigate(asked: RunRequest, { signal, onProgress }: Hooks): Promise<RunResult> {
  const { id, pipeline, window, edges, searchedMs, topic, memory, reconcile } = asked;
  const upstream = asked.upstream?.kind ?? pipeline.upstream?.gives ?? null;
  const times = { fromMs: Date.parse(window.from), toMs: Date.parse(window.to) };
  const question = {
    ...times,
    upstream,
    ...(edges && { edges }),
    ...(searchedMs !== undefined && { searchedMs }),
    ...(topic !== undefined && { topic }),
    ...(reconcile && { reconcile }),
  };
  const kind = kindOf(pipeline);
  const whole = scopeOf(kind, pipeline, question);
  const startedAt = new Date().toISOString();
  let pages: Promise<LedgerPage[]> | undefined;
  const request = memory ? { ...asked, memory: { ...memory, pages: () => (pages ??= memory.pages()) } } : asked;

  const stages = undecided(whole);
  onProgress({ activity: whole.connector ? "Reading the connector" : "Starting", stepsDone: 0, stepsTotal: 1, stages });
  let stepsDone = 0;
  const read = await withEachTopic(kind, pipeline, question, signal, async (collection) => {
    const stepsTotal = valueOf(collection.facts.topicCount) ?? 1;
    // One topic's stages say nothing of the others'.
    const report: Hooks["onProgress"] = (own) => {
      const activity = `Checking ${plural(stepsTotal, "topic")}`;
      onProgress(stepsTotal > 1 ? { activity, stepsDone, stepsTotal, stages } : own);
    };
    const result = await investigateTopic(request, collection, signal, report);
    stepsDone += 1;
    return result;
  });

  const { scope, facts, trail, followed, figures, ...found } =
    "only" in read ? read.only : combined(read.topics, read.evidence);
  const reconciliation = reconcile && reconciliationOf(reconcile, figures);
  return {
    formatVersion: 1,
    scope: { ...scope, topic },
    facts,
    ...(asked.isCheck && { trail }),
    ...(followed && { followed }),
    run: {
      schemaVersion: 1,
      id,
      pipeline: pipeline.id,
      window,
      timezone: pipeline.timezone,
      startedAt,
      finishedAt: new Date().toISOString(),
      ...(pipeline.impact && { impact: pipeline.impact }),
      ...found,
      ...(asked.isCheck && found.outcome === "all-accounted-for" && asCleanCheck(found)),
      ...(reconciliation && { reconciliation, ...inLightOf(reconciliation, found) }),
    },
  };
}
