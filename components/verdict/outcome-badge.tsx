import { Check, CircleAlert, CircleHelp, Clock, TriangleAlert, X, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { Tone } from "@/components/ui/tone";
import { OUTCOME_LABELS, type Outcome } from "@/lib/model/accounting";

export const OUTCOME_LOOKS: Record<Outcome, { tone: Tone; icon: LucideIcon }> = {
  "rows-missing": { tone: "bad", icon: X },
  "cannot-tell": { tone: "neutral", icon: CircleHelp },
  delayed: { tone: "warn", icon: Clock },
  "rows-wrong": { tone: "warn", icon: TriangleAlert },
  "stage-failing": { tone: "warn", icon: CircleAlert },
  "all-accounted-for": { tone: "good", icon: Check },
};

export function OutcomeBadge({ outcome }: { outcome: Outcome }): ReactNode {
  return <Badge {...OUTCOME_LOOKS[outcome]}>{OUTCOME_LABELS[outcome]}</Badge>;
}
