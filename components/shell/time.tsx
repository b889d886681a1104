"use client";

import type { ReactNode } from "react";
import type { Window } from "@/lib/model/time";
import { formatInstant, formatWindow } from "@/lib/wording/time";
import { useZone } from "./preferences";

interface Zoned {
  /** The pipeline's zone, which applies unless the reader has chosen another. */
  zone: string;
  /** Leaves out the zone's name, for where it is given close by. */
  bare?: boolean;
}

export function Time({ at, zone, seconds, bare = false }: Zoned & { at: string; seconds?: boolean }): ReactNode {
  const shown = useZone(zone);
  return <time dateTime={at}>{formatInstant(at, shown, { seconds }) + (bare ? "" : ` ${shown}`)}</time>;
}

export function TimeWindow({ window, zone, bare = false }: Zoned & { window: Window }): ReactNode {
  const shown = useZone(zone);
  return formatWindow(window, shown) + (bare ? "" : ` ${shown}`);
}

export function ZoneName({ zone }: { zone: string }): ReactNode {
  return useZone(zone);
}
