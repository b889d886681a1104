import type { Variant } from "../harness/config-file";
import type { Fate } from "../harness/truth";
import type { Plan, Step } from "./plan";

/** One way to investigate a history. */
export interface Way {
  name: string;
  variant: Variant;
  /** Whether the evidence that this way has leaves the record open. Anywhere else, `unknown` is a miss. */
  mayBeUnknown: (plan: Plan, fate: Fate) => boolean;
}

const has = ({ steps }: Plan, ...kinds: Step["kind"][]): boolean => steps.some(({ kind }) => kinds.includes(kind));

/** Some of the evidence is gone, or speaks of other records too. */
export const isObscured = (plan: Plan): boolean =>
  plan.hindrance !== null ||
  plan.earlierLife !== null ||
  plan.shares !== null ||
  plan.replicaLags ||
  has(plan, "same-ids", "misstamped");

/** In a table that folds rows, a replay of a missing record may have been written and replaced. */
const openWithIds = (plan: Plan, { bucket }: Fate): boolean =>
  isObscured(plan) || (plan.foldsBy !== null && has(plan, "repair") && bucket !== "present");

/** A deletion and a replay name no offsets, and a dead letter without headers names no record but by its content. */
function openWithoutIds(plan: Plan, { bucket }: Fate): boolean {
  if (isObscured(plan) || has(plan, "repair")) return true;
  if (bucket === "present" || bucket === "removed") return has(plan, "delete");
  return bucket === "deadLettered" && plan.onError === "dlq-no-headers";
}

const WAYS: readonly Way[] = [
  { name: "identity", variant: { identity: true }, mayBeUnknown: openWithIds },
  { name: "no-identity", variant: { identity: false }, mayBeUnknown: openWithoutIds },
  { name: "sampled", variant: { identity: true, limits: { fullCheckRecords: 1 } }, mayBeUnknown: openWithIds },
];

/** Without `identity` nothing says that rows with one sorting key are different records, so folding them is no fault. */
export const waysFor = ({ foldsBy }: Plan): Way[] =>
  WAYS.filter(({ variant }) => variant.identity || foldsBy !== "sku");
