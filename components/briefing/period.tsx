"use client";

import type { ReactNode } from "react";
import { useZone } from "@/components/shell/preferences";
import { TimeWindow } from "@/components/shell/time";
import type { Window } from "@/lib/model/time";

/** "24 Dec 2026, 01:00 to 02:00 Shanghai time". The briefing's other times are in the zone that this names. */
export function Period({ window, zone }: { window: Window; zone: string }): ReactNode {
  const shown = useZone(zone);
  const place = /^(?!Etc\/).*\/(.+)$/.exec(shown)?.[1]?.replaceAll("_", " ");
  return (
    <>
      <TimeWindow window={window} zone={zone} bare /> {place ? `${place} time` : shown}
    </>
  );
}
