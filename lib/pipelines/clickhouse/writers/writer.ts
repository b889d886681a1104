import type { Recorder } from "@/lib/core/evidence/recorder";
import type { StageDefinition } from "@/lib/core/stage";
import type { Examination } from "@/lib/kafka/doctor/examination";
import type { Facts, Target } from "@/lib/model/facts";
import type { Pipeline } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";
import type { FixedStageId } from "@/lib/model/stage";
import type { Opened } from "@/lib/pipelines/kind";
import type { TableCollection } from "../client/session";

/** What takes records from the topic and inserts them. */
export interface Writer {
  name: string;
  /** What it adds to a run's scope, or null if the pipeline has another writer. */
  scope(pipeline: Pipeline): Partial<Scope> | null;
  /** For one that the config cannot tell from a plain consumer: whether the table's route starts with it. */
  recognises?(facts: Facts): boolean;
  /** Finds its topic, group, dead-letter topic and table. */
  discover(pipeline: Pipeline, recorder: Recorder): Promise<Opened<object>["facts"]>;
  /** What else it reads, once the records and their rows are in. */
  collect?(collection: TableCollection): Promise<Partial<Facts>>;
  /** Says whether it is running, and what it dropped. */
  stage: StageDefinition & { id: FixedStageId };
  examine?(examination: Examination): void;
}

/** The names that a run works with. Those of the config win over those that were found. */
export function targetOf(
  { kafka, consumer, sink }: Pipeline,
  topic: string | null,
  found: Partial<Target>,
  connectorId: string | null = null,
): Target {
  const database = sink?.database ?? found.landing?.database;
  const table = sink?.table ?? found.landing?.table;
  const guessed = found.guessed?.filter((name) => consumer[name] === null) ?? [];
  const configuredDlq = found.guessed?.includes("dlq") ? null : (found.dlq ?? null);
  const subscription = kafka.subscription ?? (topic === null && found.subscription);
  return {
    topic,
    ...(subscription && { subscription }),
    tokenTopic: found.tokenTopic ?? topic,
    group: consumer.group ?? found.group ?? null,
    dlq: consumer.dlq === NO_DLQ ? configuredDlq : (consumer.dlq ?? found.dlq ?? null),
    table: database === undefined || table === undefined ? null : { database, table },
    landing: found.landing ?? null,
    ...(guessed.length > 0 && { guessed }),
    ...(connectorId !== null && { connectorId }),
  };
}

/** What `consumer.dlq` says of a connector that has no dead-letter topic. */
export const NO_DLQ = "none";
