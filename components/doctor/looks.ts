import { Check, CircleHelp, TriangleAlert, X } from "lucide-react";

export const LOOKS = {
  ok: { tone: "good", icon: Check },
  warning: { tone: "warn", icon: TriangleAlert },
  problem: { tone: "bad", icon: X },
  "not-tried": { tone: "neutral", icon: CircleHelp },
} as const;
