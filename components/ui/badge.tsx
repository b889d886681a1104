import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_WASH, type Tone } from "./tone";

interface Props {
  tone?: Tone;
  icon?: LucideIcon;
  spin?: boolean;
  children: ReactNode;
}

export function Badge({ tone = "neutral", icon: Icon, spin = false, children }: Props): ReactNode {
  return (
    <span
      className={`inline-flex shrink-0 items-center gap-1 rounded-full px-2 py-0.5 text-xs font-semibold whitespace-nowrap ${TONE_WASH[tone]}`}
    >
      {Icon && <Icon aria-hidden strokeWidth={2.75} className={`size-3 ${spin ? "motion-safe:animate-spin" : ""}`} />}
      {children}
    </span>
  );
}
