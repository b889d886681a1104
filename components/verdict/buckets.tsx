import type { ReactNode } from "react";
import type { Bucket } from "@/lib/model/accounting";
import type { JourneyGroup } from "@/lib/model/journey";

/** The order of bars and legends: what is well, then the gravest first. */
export const BUCKET_ORDER = [
  "present",
  "byDesign",
  "lost",
  "neverProduced",
  "removed",
  "deadLettered",
  "misplaced",
  "pending",
  "unknown",
] as const satisfies readonly Bucket[];

export const BUCKET_COLOURS: Record<Bucket, string> = {
  present: "var(--color-good)",
  pending: "var(--color-info)",
  deadLettered: "var(--color-violet)",
  misplaced: "var(--color-warn)",
  byDesign: "var(--color-teal)",
  removed: "var(--color-rust)",
  lost: "var(--color-bad)",
  neverProduced: "var(--color-pink)",
  unknown: "var(--color-neutral)",
};

/** Over large areas the present records recede, so that the rest stands out in lightness as well as hue. */
export const AREA_COLOURS: Record<Bucket, string> = { ...BUCKET_COLOURS, present: "var(--color-mint)" };

export const BUCKET_MEANINGS: Record<Bucket, string> = {
  present: "In the table, where it is expected.",
  pending: "Not written yet, and the consumer will still get to it.",
  deadLettered: "In the dead-letter topic and not in the table.",
  misplaced: "In the table, but under another day or time than its record says.",
  byDesign: "Meant to make no row, such as a tombstone.",
  removed: "Written, then deleted.",
  lost: "The consumer went past it, and it is neither in the table nor dead-lettered.",
  neverProduced: "Upstream has it and Kafka does not.",
  unknown: "The evidence does not decide.",
};

/** Where the counts are of the rows in canal's messages. */
export const ROW_MEANINGS: Record<Bucket, string> = {
  ...BUCKET_MEANINGS,
  present: "The index has its document, with its change.",
  pending: "Not applied yet, and the adapter will still get to it.",
  byDesign:
    "Meant to leave nothing in the index: a delete, a change that a later one replaced, or another table's row.",
  lost: "The adapter went past it, and the index does not show it.",
};

export function Swatch({ colour }: { colour: string }): ReactNode {
  return <span aria-hidden className="inline-block size-2.5 shrink-0 rounded-xs" style={{ background: colour }} />;
}

export const GROUP_COLOURS: Record<JourneyGroup, string> = { ...BUCKET_COLOURS, outside: "var(--color-line-strong)" };
