import type { Variant } from "../harness/config-file";
import type { Fate } from "../harness/truth";
import type { Plan } from "./plan";

/** One way to investigate a history. */
export interface Way {
  name: string;
  variant: Variant;
  /** Whether the evidence that this way has leaves the record open. Anywhere else, `unknown` is a miss. */
  mayBeUnknown: (plan: Plan, fate: Fate) => boolean;
}

/** A deletion names no offsets, and a dead letter without headers names no record but by its content. */
function openWithoutIds({ steps, onError }: Plan, { bucket }: Fate): boolean {
  if (bucket === "present" || bucket === "removed") return steps.some(({ kind }) => kind === "delete");
  return bucket === "deadLettered" && onError === "dlq-no-headers";
}

export const WAYS: readonly Way[] = [
  { name: "identity", variant: { identity: true }, mayBeUnknown: () => false },
  { name: "no-identity", variant: { identity: false }, mayBeUnknown: openWithoutIds },
  { name: "sampled", variant: { identity: true, limits: { fullCheckRecords: 1 } }, mayBeUnknown: () => false },
];
