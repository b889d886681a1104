import type { ReactNode } from "react";
import type { Window } from "@/lib/model/time";
import { formatInstant, formatWindow } from "@/lib/wording/time";

export function When({ at, zone }: { at: string; zone: string }): ReactNode {
  return <time dateTime={at}>{formatInstant(at, zone)}</time>;
}

export function Period({ window, zone }: { window: Window; zone: string }): ReactNode {
  const place = zone.includes("/") && !zone.startsWith("Etc/") && zone.split("/").at(-1)?.replaceAll("_", " ");
  return `${formatWindow(window, zone)} ${place ? `${place} time` : zone}`;
}
