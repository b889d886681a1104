import type { Case } from "../case";

/** Whether records that this run accounts for are held up at the mirror, and not merely in flight. */
export function mirrorHoldsUp(_investigated: Case): boolean {
  return false;
}
