import type { ReactNode } from "react";
import { TONE_WASH, type Tone } from "./tone";

interface Props {
  tone: Tone;
  /** Set for something that has just gone wrong, so that screen readers announce it. */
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
