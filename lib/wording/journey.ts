import { BUCKET_LABELS } from "@/lib/model/accounting";
import type { JourneyGroup } from "@/lib/model/journey-page";

export const JOURNEY_GROUP_LABELS: Record<JourneyGroup, string> = { ...BUCKET_LABELS, outside: "outside the window" };

export function describePlace({ partition, offset }: { partition: number; offset: string }): string {
  return `partition ${partition}, offset ${offset}`;
}

export function describeSpan(span: { partition: number; firstOffset: string; lastOffset: string }): string {
  const { partition, firstOffset, lastOffset } = span;
  if (firstOffset === lastOffset) return describePlace({ partition, offset: firstOffset });
  return `partition ${partition}, offsets ${firstOffset} to ${lastOffset}`;
}
