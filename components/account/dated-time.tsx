"use client";

import type { ReactNode } from "react";
import { useZone } from "@/components/shell/preferences";
import { dayIn, formatInstant } from "@/lib/wording/time";

/** "2026-12-24 01:22", in the reader's zone. Tokens and the audit log span years, which `Time` leaves out. */
export function DatedTime({ at, seconds }: { at: string; seconds?: boolean }): ReactNode {
  const zone = useZone("UTC");
  return (
    <time dateTime={at}>
      {dayIn(at, zone)} {formatInstant(at, zone, { seconds }).split(" ").at(-1)}
    </time>
  );
}
