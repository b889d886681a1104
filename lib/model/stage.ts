import { z } from "zod";

export const fixedStageIdSchema = z.enum([
  "upstream",
  "kafka",
  "mirror",
  "connector",
  "consumer",
  "offsets",
  "insert",
  "partition",
  "index",
]);
export type FixedStageId = z.infer<typeof fixedStageIdSchema>;

/** A route has a stage for each of its hops. */
export type HopId = `hop-${number}`;
export const stageIdSchema = z.union([fixedStageIdSchema, z.templateLiteral(["hop-", z.int()])]);
export type StageId = z.infer<typeof stageIdSchema>;

export const isHop = (id: StageId): id is HopId => id.startsWith("hop-");

const STAGE_LABELS: Record<FixedStageId, { name: string; question: string }> = {
  upstream: { name: "Upstream", question: "Did everything that was produced reach the topic?" },
  kafka: {
    name: "Kafka",
    question: "Are the partitions led, in sync, durable and receiving, and is the window still retained?",
  },
  mirror: { name: "Mirror", question: "Did the data cross, and did the consumers' positions?" },
  connector: { name: "Connector", question: "Is it running, and where do its failed batches go?" },
  consumer: { name: "Consumer", question: "Is it running, and did it pass over any record?" },
  offsets: { name: "Offsets", question: "Is the consumer group keeping up?" },
  insert: { name: "Insert", question: "Was each batch really written?" },
  partition: { name: "Table", question: "Are the rows where people look for them, and still there?" },
  index: { name: "Index", question: "Is each document there, as its last row left it?" },
};

const HOP_LABEL = {
  name: "Views",
  question: "Does the next table hold what this step should have made of the records?",
};

export function labelOf({ id, name }: { id: StageId; name?: string }): { name: string; question: string } {
  const label = isHop(id) ? HOP_LABEL : STAGE_LABELS[id];
  return { ...label, name: name ?? label.name };
}

export const statusSchema = z.enum(["ok", "warning", "failing", "unknown", "skipped"]);
export type Status = z.infer<typeof statusSchema>;

export const STATUSES_BY_GRAVITY: Status[] = ["failing", "unknown", "warning", "ok", "skipped"];

export const STATUS_LABELS: Record<Status, string> = {
  ok: "Clear",
  warning: "Warning",
  failing: "Failing",
  unknown: "Unknown",
  skipped: "Skipped",
};

export const findingSchema = z.object({
  /** A stable id, such as `connector.task-failed`. */
  rule: z.string(),
  /** What the finding does to its stage. `info` leaves it clear. */
  effect: z.enum(["failing", "unknown", "warning", "info"]),
  /** Null where the finding claims nothing, as when evidence is missing. */
  certainty: z.enum(["proven", "inferred"]).nullable(),
  /** Whether it speaks of what happened in the window, or of the state when the run was made. */
  when: z.enum(["window", "now"]),
  /** Advice on how the pipeline is set up. It holds in every run, so it explains none and is told last. */
  standing: z.literal(true).optional(),
  summary: z.string(),
  detail: z.string(),
  nextStep: z.string().nullable(),
  evidence: z.array(z.string()),
});
export type Finding = z.infer<typeof findingSchema>;

export const EFFECTS_BY_GRAVITY: Finding["effect"][] = findingSchema.shape.effect.options;

export const stageSchema = z.object({
  id: stageIdSchema,
  /** Only where it is not that of its id, as for a view. */
  name: z.string().optional(),
  /** Only for a hop that another feeds. */
  after: stageIdSchema.optional(),
  status: statusSchema,
  /** Two short lines for the stage's card in the chain. */
  headline: z.string(),
  note: z.string(),
  /** The gravest first. */
  findings: z.array(findingSchema),
  /** Every call that the stage rests on, those of the first finding first. */
  evidence: z.array(z.string()),
});
export type Stage = z.infer<typeof stageSchema>;
