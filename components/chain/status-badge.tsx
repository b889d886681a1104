import { Check, CircleHelp, Minus, TriangleAlert, X, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { Tone } from "@/components/ui/tone";
import { STATUS_LABELS, type Status } from "@/lib/model/stage";

export const STATUS_LOOKS: Record<Status, { tone: Tone; icon: LucideIcon }> = {
  ok: { tone: "good", icon: Check },
  warning: { tone: "warn", icon: TriangleAlert },
  failing: { tone: "bad", icon: X },
  unknown: { tone: "neutral", icon: CircleHelp },
  skipped: { tone: "neutral", icon: Minus },
};

export function StatusBadge({ status }: { status: Status }): ReactNode {
  return <Badge {...STATUS_LOOKS[status]}>{STATUS_LABELS[status]}</Badge>;
}
