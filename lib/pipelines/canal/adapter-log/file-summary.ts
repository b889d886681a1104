import type { LogEventKind } from "@/lib/model/adapter-log";
import { BulkWatch } from "./bulk";
import { LogCounts, type WindowMs } from "./counts";
import type { Entry } from "./entries";
import { eventOf, isAdapters, type LogEvent, type Naming } from "./events";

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
class Ownership {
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

interface Load {
  atMs: number;
  failed: boolean;
}

/** Follows the entries of one file. Files are kept apart because each may be another adapter's. */
export class FileSummary {
  readonly logCounts: LogCounts;
  readonly ownership: Ownership;
  readonly counts = { entries: 0, foreign: 0, firstMs: Infinity, lastMs: -Infinity };
  isAdapterLog = false;
  /** The last load of the Elasticsearch adapter before the window, and the first that failed in it. */
  loadBefore: Load | null = null;
  loadFailedAtMs: number | null = null;
  readonly bulks: BulkWatch;

  constructor(
    private readonly name: string,
    private readonly question: Subject & WindowMs,
  ) {
    this.logCounts = new LogCounts(question);
    this.ownership = new Ownership(question);
    this.bulks = new BulkWatch((bulk) => {
      this.logCounts.addBulk(bulk);
    });
  }

  add(entry: Entry): void {
    const { counts } = this;
    counts.entries++;
    counts.firstMs = Math.min(counts.firstMs, entry.atMs);
    counts.lastMs = Math.max(counts.lastMs, entry.atMs);
    const event = eventOf(entry);
    this.isAdapterLog ||= isAdapters(entry) || (event !== null && event.kind !== "failure");
    if (!event) return;
    if (this.ownership.isOurs(entry, event)) this.#count(entry, event);
    else counts.foreign++;
  }

  #count(entry: Entry, event: LogEvent): void {
    const { atMs, message } = entry;
    const line = (kind: LogEventKind, text = message) => ({ file: this.name, atMs, kind, text });
    this.bulks.see(entry, event);
    if (event.kind === "start" || event.kind === "not-loaded") this.#loaded({ atMs, failed: event.kind !== "start" });
    switch (event.kind) {
      case "failure":
      case "skipped-item":
        this.logCounts.count(line("failure"), { type: event.type, field: event.field, text: event.text });
        break;
      case "row-error":
        // The rest of the line is the message's rows.
        this.logCounts.count(line(event.kind, message.replace(/, (?:es|sql|data)=.*/s, ", …")));
        break;
      case "start":
      case "not-loaded":
      case "retry":
      case "acknowledged":
      case "stopped":
        this.logCounts.count(line(event.kind));
        break;
      default:
    }
  }

  #loaded(load: Load): void {
    if (load.atMs < this.question.fromMs) {
      if (load.atMs >= (this.loadBefore?.atMs ?? -Infinity)) this.loadBefore = load;
    } else if (load.failed && load.atMs < this.question.toMs) {
      this.loadFailedAtMs ??= load.atMs;
    }
  }
}
