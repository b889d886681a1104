import { crc32 } from "node:zlib";
import { LOG_EVENTS, type LogFileSummary, type SampleLine } from "@/lib/model/adapter-log";
import { sumOf } from "@/lib/model/grouping";
import type { Scope } from "@/lib/model/scope";
import { BulkWatch } from "./bulk";
import { LogCounts } from "./counts";
import type { Entry } from "./entries";
import { eventOf, type LogEvent, type Naming } from "./events";

export interface LogQuestion extends Pick<Scope, "fromMs" | "toMs" | "timezone"> {
  /** The names that the pipeline's destination may go by. */
  destinations: string[];
  index: string;
}

type Owner = "ours" | "other-index" | "other-destination";

/** Lines of one attempt at a batch are taken to lie this close together. */
const ONE_ATTEMPT_MS = 5000;
const MOST_THREADS = 1000;
const MOST_NAMES = 5;
// About 40 MB.
const MOST_CHECKSUMS = 1_000_000;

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

  constructor(private readonly subject: LogQuestion) {}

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

/** Follows the entries of one file. Files are kept apart because each may be another adapter's. */
export class FileSummary {
  readonly file: LogFileSummary;
  readonly content = { bytes: 0, lines: 0, fingerprint: "" };
  readonly counts: LogCounts;
  readonly ownership: Ownership;
  readonly watch: BulkWatch;
  isAdapterLog = false;
  /** The last load of the Elasticsearch adapter before the window, and the first that failed in it. */
  loadBefore: SampleLine | null = null;
  loadFailedAtMs: number | null = null;
  /** Checksums of the lines that were counted, since two copies of a growing log overlap. */
  readonly #counted = new Set<number>();

  constructor(
    name: string,
    private readonly question: LogQuestion,
    private readonly earlier: readonly FileSummary[],
  ) {
    const noEntries = { entries: 0, foreign: 0, firstMs: Infinity, lastMs: -Infinity };
    this.file = { name, gzipped: false, partial: false, ...noEntries, repeated: false };
    this.counts = new LogCounts(question);
    this.ownership = new Ownership(question);
    this.watch = new BulkWatch(this.counts);
  }

  add(entry: Entry): void {
    const { file } = this;
    file.entries++;
    file.firstMs = Math.min(file.firstMs, entry.atMs);
    file.lastMs = Math.max(file.lastMs, entry.atMs);
    const event = eventOf(entry);
    // canal's server writes the same layout, under other loggers.
    this.isAdapterLog ||= /adapter|ESSyncService/i.test(entry.logger) || (event !== null && event.kind !== "failure");
    if (!event) return;
    if (this.ownership.isOurs(entry, event)) this.#count(entry, event);
    else file.foreign++;
  }

  #count(entry: Entry, event: LogEvent): void {
    this.watch.see(entry, event);
    const kind = event.kind === "skipped-item" ? "failure" : LOG_EVENTS.find((counted) => counted === event.kind);
    if (!kind) return;
    // The rest of such a line is the message's rows.
    const text = kind === "row-error" ? entry.message.replace(/, (?:es|sql|data)=.*/s, ", …") : entry.message;
    const line = { file: this.file.name, atMs: entry.atMs, kind, text };
    const checksum = (entry.atMs % 2 ** 21) * 2 ** 32 + crc32(`${entry.atMs} ${entry.thread} ${entry.message}`);
    if (!this.earlier.some((other) => other.#counted.has(checksum))) {
      this.counts.count(line, "lasting" in event ? event : null);
      if (sumOf([...this.earlier, this], (one) => one.#counted.size) < MOST_CHECKSUMS) this.#counted.add(checksum);
    }
    if (kind !== "start" && kind !== "not-loaded") return;
    if (line.atMs < this.question.fromMs) {
      if (line.atMs >= (this.loadBefore?.atMs ?? -Infinity)) this.loadBefore = line;
    } else if (kind === "not-loaded" && line.atMs < this.question.toMs) {
      this.loadFailedAtMs ??= line.atMs;
    }
  }
}
