import { diagnose } from "@/lib/diagnosis/diagnose";
import { NO_READINGS, type Facts, type Readings } from "@/lib/model/facts";
import type { Progress } from "@/lib/model/progress";
import type { RunRequest } from "@/lib/model/request";
import type { Snapshot } from "@/lib/model/run";
import type { Scope } from "@/lib/model/scope";
import type { Stage } from "@/lib/model/stage";
import { Session } from "@/lib/sources/clickhouse/session";
import { KafkaSource } from "@/lib/sources/kafka/source";
import { Recorder } from "@/lib/sources/recorder";
import { chainFor } from "@/lib/stages/chain";
import type { Collection } from "@/lib/stages/collection";
import { collectConnector } from "@/lib/stages/connector/collect";
import { collectDeadLetters } from "@/lib/stages/dead-letters/collect";
import { collectInserts } from "@/lib/stages/insert/collect";
import { collectTopic } from "@/lib/stages/kafka/collect";
import { collectGroup } from "@/lib/stages/offsets/collect";
import { collectTable } from "@/lib/stages/partition/collect-table";
import { collectUpstreamIds } from "@/lib/stages/upstream/collect";
import { checkIdentities } from "./identity-check";
import { previewsFor, storedFacts } from "./snapshot";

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
function stepsFor({ upstream }: RunRequest): Step[] {
  const steps: Step[] = [
    { activity: "Finding the window's offsets", read: collectTopic, settles: true },
    { activity: "Sampling the group's offsets", read: collectGroup, settles: true },
    { activity: "Calling ClickHouse's nodes", read: collectTable },
    { activity: "Reading the insert logs", read: collectInserts, settles: true },
    { activity: "Reading records and looking up their ids", read: checkIdentities },
    {
      activity: "Reading dead letters",
      read: async (collection) => ({ deadLetters: await collectDeadLetters(collection) }),
    },
  ];
  if (upstream?.kind !== "ids") return steps;
  const read: Step["read"] = async (collection) => ({
    upstreamIds: await collectUpstreamIds(collection, upstream.ids),
  });
  return [...steps, { activity: "Comparing upstream's ids", read }];
}

function scopeOf({ pipeline, window, upstream }: RunRequest): Scope {
  return {
    pipeline: pipeline.id,
    timezone: pipeline.timezone,
    fromMs: Date.parse(window.from),
    toMs: Date.parse(window.to),
    connector: pipeline.consumer.connect?.connector ?? null,
    identity: pipeline.identity,
    eventTime: pipeline.eventTime,
    upstream: upstream && {
      kind: upstream.kind,
      count: upstream.kind === "ids" ? upstream.ids.length : upstream.count,
    },
    limits: pipeline.limits,
  };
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
  const { pipeline } = request;
  const scope = scopeOf(request);
  const startedAt = new Date().toISOString();
  const steps = stepsFor(request);
  const recorder = new Recorder(signal, pipeline.limits);
  const kafka = new KafkaSource(pipeline.kafka.connection, recorder);
  const clickhouse = new Session(pipeline.sink.connection, recorder, pipeline.limits.callTimeoutMs);
  let stages: Progress["stages"] = chainFor(scope).map(({ id }) => ({ id, result: null }));
  const report = (activity: string, stepsDone: number): void => {
    onProgress({ activity, stepsDone, stepsTotal: steps.length + 1, stages });
  };

  let facts: Facts;
  try {
    report(scope.connector === null ? "Starting" : "Reading the connector", 0);
    facts = { ...NO_READINGS, nowMs: Date.now(), ...(await collectConnector(pipeline, recorder)) };
    const topic = facts.target.topic === null ? null : kafka.topic(facts.target.topic);
    for (const [index, step] of steps.entries()) {
      report(step.activity, index + 1);
      facts = { ...facts, ...(await step.read({ scope, facts, recorder, kafka, topic, clickhouse })) };
      signal.throwIfAborted();
      if (step.settles)
        stages = diagnose(scope, facts).stages.map((stage) => ({
          id: stage.id,
          result: isSettled(stage) ? stage : null,
        }));
    }
  } finally {
    kafka.close();
    await clickhouse.close();
  }

  const diagnosis = diagnose(scope, facts);
  return {
    formatVersion: 1,
    scope,
    facts: storedFacts(facts),
    run: {
      schemaVersion: 1,
      id: request.id,
      pipeline: pipeline.id,
      window: request.window,
      timezone: pipeline.timezone,
      startedAt,
      finishedAt: new Date().toISOString(),
      ...diagnosis,
      records: previewsFor(diagnosis.offsetMap, facts, recorder.redactor),
      evidence: recorder.evidence,
    },
  };
}
