import type { Case } from "@/lib/core/case";
import { withReason } from "@/lib/core/phrases";
import type { Reason } from "@/lib/core/reasons";
import type { Segment } from "@/lib/core/segments";
import type { Draft, Rule } from "@/lib/core/stage";

/** A reason, or a way to pick records. */
type Which = Reason | ((investigated: Case) => Segment[]);

/** A check that is clear unless the window has such records. */
export function forRecords(which: Which, draft: (own: Segment[], investigated: Case) => Draft | null): Rule["check"] {
  return (investigated) => {
    const own = typeof which === "string" ? withReason(investigated, which) : which(investigated);
    return own.length === 0 ? null : draft(own, investigated);
  };
}
