import type { Tone } from "@/components/ui/tone";
import type { Briefing } from "@/lib/model/briefing";
import { agree } from "@/lib/wording/count";

export interface Tile {
  label: string;
  /** Null where none were found but the check could not rule them out. */
  count: number | null;
  tone: Tone;
}

/** The counts to show large. A zero is a promise, so it is shown only where every record was decided. */
export function tilesOf({ figures, standing, deadline }: Briefing): Tile[] {
  if (figures === null) return [];
  const { delayed, recoverable, gone, missing, undecided, recovered, misplaced, duplicates } = figures;
  const uncounted = missing === 0 && ["ongoing", "missing", "stopped", "cannot-tell"].includes(standing);
  const open = undecided > 0 || uncounted || standing === "unconfirmed";
  const overdue = deadline?.passed === true && recoverable > 0;
  const tile = (label: string, count: number, tone: Tone, inDoubt = false): Tile =>
    count > 0 ? { label, count, tone } : { label, count: inDoubt ? null : 0, tone: "neutral" };
  const others = [
    tile("not yet known", undecided, "warn"),
    tile("recovered", recovered, standing === "repaired" ? "good" : "neutral"),
    tile("wrong day or time", misplaced, "warn"),
    tile(agree(duplicates, "extra copy", "extra copies"), duplicates, "warn"),
  ];
  // With nothing missing, "0 recoverable" would read as if nothing could be saved.
  const reasons =
    missing === 0
      ? [tile("missing", 0, "bad", open)]
      : [
          tile(overdue ? "may be gone" : "recoverable", recoverable, "bad", open),
          tile("gone", gone, "bad", open || overdue),
        ];
  return [tile("delayed", delayed, "neutral", open), ...reasons, ...others.filter(({ count }) => count !== 0)];
}
