import { Check, CircleHelp, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { Failover } from "@/lib/model/failover";
import { FAILOVER_LABELS } from "@/lib/wording/failover";

const LOOKS = {
  safe: { tone: "good", icon: Check },
  manual: { tone: "warn", icon: TriangleAlert },
  unsafe: { tone: "bad", icon: X },
  unknown: { tone: "neutral", icon: CircleHelp },
} as const;

/** `named` is for a place with no heading that says what the answer is about. */
export function FailoverBadge({ answer, named = false }: { answer: Failover["answer"]; named?: boolean }): ReactNode {
  const label = FAILOVER_LABELS[answer];
  return <Badge {...LOOKS[answer]}>{named ? `Failover: ${label.toLowerCase()}` : label}</Badge>;
}
