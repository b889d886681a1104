import type { FailingBulk } from "@/lib/model/adapter-log";
import type { Entry } from "./entries";
import type { LogEvent } from "./events";

/** A batch's bulk is sent right after its last message. With no failure for this long, it was taken. */
const SUCCESS_AFTER_MS = 60_000;

/** A few retries of one batch fail alike also where the bulk is emptied each time. */
function grew({ batches, attempts, fullAtMs, actions }: FailingBulk): boolean {
  if (actions && attempts > 1) return actions.last > actions.first;
  return batches > 1 || (fullAtMs !== null && attempts > 2);
}

/** The adapter logs no bulk's size. A bulk that is never emptied shows as one refusal that comes back every time. */
export class BulkWatch {
  #open: { text: string; bulk: FailingBulk; acknowledged: boolean } | null = null;
  #unansweredSinceMs: number | null = null;
  #lastRequest: number | null = null;

  constructor(private readonly onGrown: (bulk: FailingBulk) => void) {}

  see({ atMs, sentWhenFull }: Entry, event: LogEvent): void {
    if (this.#unansweredSinceMs !== null && atMs - this.#unansweredSinceMs > SUCCESS_AFTER_MS) {
      this.end(this.#unansweredSinceMs);
    }
    if (event.kind === "message" && this.#open) this.#unansweredSinceMs ??= atMs;
    else if (event.kind === "request") this.#lastRequest = event.actions;
    else if (event.kind === "start") this.end(atMs);
    else if (event.kind === "acknowledged" && this.#open) this.#open.acknowledged = true;
    else if (event.kind === "failure") {
      this.#unansweredSinceMs = null;
      if (event.lasting) this.#refused(event.text, atMs, sentWhenFull);
    }
  }

  end(endedAtMs: number | null): void {
    if (this.#open && grew(this.#open.bulk)) this.onGrown({ ...this.#open.bulk, endedAtMs });
    this.#open = null;
    this.#unansweredSinceMs = null;
  }

  #refused(text: string, atMs: number, sentWhenFull: boolean): void {
    // Only the bulk's first refused item is logged, so another text means another bulk.
    if (this.#open?.text !== text) this.end(atMs);
    const fresh = { attempts: 0, batches: 0, fullAtMs: null, actions: null, endedAtMs: null };
    this.#open ??= { text, acknowledged: true, bulk: { ...fresh, firstMs: atMs, lastMs: atMs } };
    const { bulk, acknowledged } = this.#open;
    bulk.attempts++;
    bulk.lastMs = atMs;
    if (acknowledged) bulk.batches++;
    if (sentWhenFull) bulk.fullAtMs ??= atMs;
    const sent = this.#lastRequest;
    if (sent !== null) bulk.actions = { first: bulk.actions?.first ?? sent, last: sent };
    this.#open.acknowledged = false;
    this.#lastRequest = null;
  }
}
