import { Check, CircleHelp, Clock, LoaderCircle, Minus, TriangleAlert, X, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { Tone } from "@/components/ui/tone";
import { STANDING_LABELS, type Standing } from "@/lib/model/briefing";

export const STANDING_LOOKS: Record<Standing, { tone: Tone; icon: LucideIcon }> = {
  ongoing: { tone: "bad", icon: X },
  missing: { tone: "bad", icon: X },
  stopped: { tone: "warn", icon: TriangleAlert },
  unconfirmed: { tone: "warn", icon: CircleHelp },
  "cannot-tell": { tone: "warn", icon: CircleHelp },
  delayed: { tone: "info", icon: Clock },
  wrong: { tone: "warn", icon: TriangleAlert },
  "at-risk": { tone: "warn", icon: TriangleAlert },
  repaired: { tone: "good", icon: Check },
  clear: { tone: "good", icon: Check },
  checking: { tone: "neutral", icon: LoaderCircle },
  "not-checked": { tone: "neutral", icon: Minus },
};

export function StandingBadge({ standing }: { standing: Standing }): ReactNode {
  return (
    <Badge {...STANDING_LOOKS[standing]} spin={standing === "checking"}>
      {STANDING_LABELS[standing]}
    </Badge>
  );
}
