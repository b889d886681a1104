import type { ReactNode } from "react";

export type Tone = "good" | "bad" | "warn" | "info" | "neutral";

export const TONE_WASH: Record<Tone, string> = {
  good: "bg-good-wash text-good-ink",
  bad: "bg-bad-wash text-bad-ink",
  warn: "bg-warn-wash text-warn-ink",
  info: "bg-info-wash text-info-ink",
  neutral: "bg-neutral-wash text-neutral-ink",
};

export const TONE_FILL: Record<Tone, string> = {
  good: "bg-good",
  bad: "bg-bad",
  warn: "bg-warn",
  info: "bg-info",
  neutral: "bg-neutral",
};

interface Props {
  tone: Tone;
  /** Set for something that has just happened, so that screen readers announce it. */
  alert?: boolean;
  children: ReactNode;
}

export function Notice({ tone, alert = false, children }: Props): ReactNode {
  return (
    <div role={alert ? "alert" : undefined} className={`rounded-lg px-3 py-2 wrap-anywhere ${TONE_WASH[tone]}`}>
      {children}
    </div>
  );
}
