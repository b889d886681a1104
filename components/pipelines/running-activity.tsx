"use client";

import type { ReactNode } from "react";
import { useLiveStatus } from "@/components/api/use-live-status";

const POLL_MS = 1500;

/** What a listed run is doing. The list shows its result as soon as it has one. */
export function RunningActivity({ id }: { id: string }): ReactNode {
  return useLiveStatus(id, POLL_MS).data?.progress?.activity ?? "Investigating";
}
