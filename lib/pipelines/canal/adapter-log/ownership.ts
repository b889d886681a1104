import type { Entry } from "./entries";
import type { LogEvent, Naming } from "./events";

export interface Subject {
  /** The names that the pipeline's destination may go by. */
  destinations: string[];
  index: string;
}

type Owner = "ours" | "other-index" | "other-destination";

/** Lines of one attempt at a batch are taken to lie this close together. */
const ONE_ATTEMPT_MS = 5000;
const MOST_THREADS = 1000;
const MOST_NAMES = 5;

/**
 * One adapter serves many destinations, and its error lines name none. Each destination has threads of its own, so an
 * error belongs to what its thread named last. What nothing marks as another's is counted.
 */
export class Ownership {
  named = false;
  readonly otherDestinations = new Set<string>();
  readonly #threads = new Map<string, { owner: Owner; atMs: number }>();
  /** A batch fails on a worker's thread, and is then retried or acknowledged on the thread that polls. */
  #lastFailed: Owner = "ours";
  #lastFailedHere: Owner = "ours";

  constructor(private readonly subject: Subject) {}

  isOurs({ thread, atMs }: Entry, event: LogEvent): boolean {
    const known = this.#threads.get(thread);
    switch (event.kind) {
      case "start":
      case "not-loaded":
        this.#threads.clear();
        return true;
      case "retry":
      case "acknowledged":
      case "stopped":
        if (!known) return this.#lastFailed === "ours";
        return known.owner !== "other-destination" && this.#lastFailedHere === "ours";
      case "failure":
        return this.#failed(known?.owner ?? "ours");
      case "request":
      case "skipped-item":
        return (known?.owner ?? "ours") === "ours";
      default: {
        const owner = this.#ownerOf(event);
        // One bulk holds the rows of all the destination's indexes, so a batch with any of ours is ours.
        const mixed = owner === "other-index" && known?.owner === "ours" && atMs - known.atMs < ONE_ATTEMPT_MS;
        if (this.#threads.size >= MOST_THREADS) this.#threads.clear();
        if (!mixed || event.kind === "row-error") this.#threads.set(thread, { owner, atMs });
        return event.kind === "row-error" ? this.#failed(owner) : owner === "ours";
      }
    }
  }

  #failed(owner: Owner): boolean {
    this.#lastFailed = owner;
    if (owner !== "other-destination") this.#lastFailedHere = owner;
    return owner === "ours";
  }

  #ownerOf({ destination, indexes }: Naming): Owner {
    if (destination !== null && !this.subject.destinations.includes(destination)) {
      if (this.otherDestinations.size < MOST_NAMES) this.otherDestinations.add(destination);
      return "other-destination";
    }
    if (indexes !== null && !indexes.includes(this.subject.index)) return "other-index";
    this.named ||= destination !== null || indexes !== null;
    return "ours";
  }
}
