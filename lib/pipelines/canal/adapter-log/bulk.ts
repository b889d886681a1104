import type { FailingBulk, TimeSpan } from "@/lib/model/adapter-log";
import type { LogCounts } from "./counts";
import type { Entry } from "./entries";
import type { LogEvent } from "./events";

/** A batch's bulk is sent right after its last message. With no failure for this long, it was taken. */
const SUCCESS_AFTER_MS = 60_000;

/** Attempts in a row that met one refusal. */
interface Streak extends Omit<FailingBulk, "endedAtMs"> {
  text: string;
  /** Whether its last batch was given up, so that the next attempt is at another. */
  acknowledged: boolean;
}

/** Counts a streak whose bulk grew. A few retries of one batch fail alike also where the bulk is emptied each time. */
function countIfGrown(counts: LogCounts, streak: Streak | null, endedAtMs: number | null): void {
  if (!streak) return;
  const { firstMs, lastMs, attempts, batches, fullAtMs, actions } = streak;
  const grew =
    actions && attempts > 1 ? actions.last > actions.first : batches > 1 || (fullAtMs !== null && attempts > 2);
  if (grew) counts.addBulk({ firstMs, lastMs, attempts, batches, fullAtMs, actions, endedAtMs });
}

function followedBy(a: Streak, b: Streak): Streak {
  return {
    ...b,
    firstMs: a.firstMs,
    attempts: a.attempts + b.attempts,
    batches: a.batches + b.batches - (a.acknowledged ? 0 : 1),
    fullAtMs: a.fullAtMs ?? b.fullAtMs,
    actions: a.actions && b.actions ? { first: a.actions.first, last: b.actions.last } : (a.actions ?? b.actions),
  };
}

/** The adapter logs no bulk's size. A bulk that is never emptied shows as one refusal that comes back every time. */
export class BulkWatch {
  /** The streaks at the file's two ends are held back: they may go on in the files around it. */
  head: { streak: Streak | null; endedAtMs: number } | null = null;
  open: Streak | null = null;
  startsAcknowledged = false;
  #unansweredSinceMs: number | null = null;
  #lastRequest: number | null = null;

  constructor(private readonly counts: LogCounts) {}

  see({ atMs, sentWhenFull }: Entry, event: LogEvent): void {
    if (this.#unansweredSinceMs !== null && atMs - this.#unansweredSinceMs > SUCCESS_AFTER_MS) {
      this.#end(this.#unansweredSinceMs);
    }
    if (event.kind === "message") this.#unansweredSinceMs ??= atMs;
    else if (event.kind === "request") this.#lastRequest = event.actions;
    else if (event.kind === "start") this.#end(atMs);
    else if (event.kind === "acknowledged") {
      if (this.open) this.open.acknowledged = true;
      else if (!this.head) this.startsAcknowledged = true;
    } else if (event.kind === "failure") {
      this.#unansweredSinceMs = null;
      if (event.lasting) this.#refused(event.text, atMs, sentWhenFull);
    }
  }

  #end(endedAtMs: number): void {
    if (this.head) countIfGrown(this.counts, this.open, endedAtMs);
    else this.head = { streak: this.open, endedAtMs };
    this.open = null;
    this.#unansweredSinceMs = null;
  }

  #refused(text: string, atMs: number, sentWhenFull: boolean): void {
    // Only the bulk's first refused item is logged, so another text means another bulk.
    if (this.open && this.open.text !== text) this.#end(atMs);
    const sent = this.#lastRequest;
    const attempt: Streak = {
      text,
      acknowledged: false,
      firstMs: atMs,
      lastMs: atMs,
      attempts: 1,
      batches: 1,
      fullAtMs: sentWhenFull ? atMs : null,
      actions: sent === null ? null : { first: sent, last: sent },
    };
    this.open = this.open ? followedBy(this.open, attempt) : attempt;
    this.#lastRequest = null;
  }
}

/**
 * Counts the bulks at the ends of files, given oldest first. A file continues the last one that ended before it began,
 * as a rotated log does. Files that overlap are different adapters'.
 */
export function countBulksAcross(counts: LogCounts, files: { file: TimeSpan; watch: BulkWatch }[]): void {
  let tails: { lastMs: number; streak: Streak | null }[] = [];
  for (const { file, watch } of files) {
    const [tail] = tails.filter((earlier) => earlier.lastMs <= file.firstMs).sort((a, b) => b.lastMs - a.lastMs);
    tails = tails.filter((other) => other !== tail);
    const carried = tail?.streak;
    if (carried && watch.startsAcknowledged) carried.acknowledged = true;
    let first = watch.head ? watch.head.streak : watch.open;
    if (carried && first && carried.text !== first.text) countIfGrown(counts, carried, first.firstMs);
    else if (carried) first = first ? followedBy(carried, first) : carried;
    if (watch.head) countIfGrown(counts, first, watch.head.endedAtMs);
    tails.push({ lastMs: file.lastMs, streak: watch.head ? watch.open : first });
  }
  for (const { streak } of tails) countIfGrown(counts, streak, null);
}
