import type { ReactNode } from "react";
import { Notice } from "@/components/ui/tone";
import type { Standing } from "@/lib/model/briefing";

const MISSING = "the runs show that rows are still missing";

const OBJECTIONS: Partial<Record<Standing, string>> = {
  ongoing: MISSING,
  missing: MISSING,
  stopped: MISSING,
  unconfirmed: "no run has confirmed that the missing rows are back",
};

export function ResolvedWarning({ standing }: { standing: Standing }): ReactNode {
  const objection = OBJECTIONS[standing];
  return (
    objection && (
      <Notice tone="warn">
        <strong className="font-semibold">Marked as resolved, but {objection}.</strong> A run after the repair confirms
        it. If the loss is accepted, a note for everyone can say so.
      </Notice>
    )
  );
}
