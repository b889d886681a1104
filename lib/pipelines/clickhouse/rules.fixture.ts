import { diagnose } from "@/lib/investigation/diagnose";
import type { Accounting, Outcome } from "@/lib/model/accounting";
import type { Attempt } from "@/lib/model/facts/ledger";
import type { TopicRecord } from "@/lib/model/facts/records";
import { RULES } from "@/lib/pipelines";
import { attempt, valueIn, worldOf, type Batch, type History, type World } from "./classify/history.fixture";

export interface Row {
  name: string;
  /** The stories of the batches of one partition, three records each. */
  stories: Batch["story"][];
  history?: Partial<History>;
  change?: (world: World) => void;
  outcome: Outcome;
  counts: Partial<Accounting>;
  /** Every finding, in the order of the chain. */
  rules: string[];
}

export const STRICT: Partial<History> = { settings: { toleratesErrors: false } };
export const NO_IDENTITY: Partial<History> = { ...STRICT, identity: false };

export const recordsOf = ({ facts }: World): TopicRecord[] =>
  valueIn(facts, "records").partitions.get(0)?.records ?? [];

/** Gives the second batch, offsets 3 to 5, these attempts in place of its own. */
export function insertedAs(world: World, ...attempts: Partial<Attempt>[]): void {
  const ledger = valueIn(world.facts, "ledger");
  ledger.written = ledger.written.filter(({ start }) => start !== 3n);
  ledger.doubtful = [{ partition: 0, start: 3n, end: 6n }];
  ledger.attempts = attempts.map((rest) => attempt(0, 3n, 6n, rest));
}

export function withoutRow({ facts }: World, offset: number): void {
  valueIn(facts, "rows").byId.set(`0.${offset}`, []);
}

export function deleteUpTo(world: World, logStart: bigint): void {
  for (const bounds of valueIn(world.facts, "bounds").partitions)
    Object.assign(bounds, { logStart, windowStart: logStart });
  const read = valueIn(world.facts, "records").partitions;
  const end = read.get(0)?.read[0]?.end ?? 0n;
  read.set(0, {
    read: [{ start: logStart, end }],
    records: recordsOf(world).filter(({ offset }) => offset >= logStart),
  });
}

/** The diagnosis of a row's history, in the terms in which the row states what it expects. */
export function answerTo({ stories, history, change }: Row): {
  outcome: Outcome;
  counts: Accounting | null;
  rules: string[];
} {
  const world = worldOf({ partitions: [stories.map((story) => ({ story, size: 3 }))], ...history });
  change?.(world);
  const { outcome, accounting, stages } = diagnose(world.scope, world.facts);
  for (const { rule, effect } of stages.flatMap(({ findings }) => findings)) {
    if (effect === "failing" && !RULES.find(({ id }) => id === rule)?.cause) throw new Error(`${rule} needs a cause.`);
  }
  return {
    outcome,
    counts: accounting,
    rules: stages.flatMap((stage) => stage.findings.map((finding) => finding.rule)),
  };
}
