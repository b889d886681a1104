import type { LogEventKind } from "@/lib/model/adapter-log";
import { BulkWatch } from "./bulk";
import { LogCounts, type WindowMs } from "./counts";
import type { Entry } from "./entries";
import { eventOf, isAdapters, type LogEvent } from "./events";
import { Ownership, type Subject } from "./ownership";

export interface Load {
  atMs: number;
  failed: boolean;
}

/** Follows the entries of one file. Files are kept apart because each may be another adapter's. */
export class FileSummary {
  readonly classify: LogCounts;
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
    this.classify = new LogCounts(question);
    this.ownership = new Ownership(question);
    this.bulks = new BulkWatch((bulk) => {
      this.classify.addBulk(bulk);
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
    switch (event.kind) {
      case "failure":
      case "skipped-item":
        this.classify.count(line("failure"), { type: event.type, field: event.field, text: event.text });
        break;
      case "row-error":
        // The rest of the line is the message's rows.
        this.classify.count(line(event.kind, message.replace(/, (?:es|sql|data)=.*/s, ", …")));
        break;
      case "start":
      case "not-loaded":
        this.#loaded({ atMs, failed: event.kind === "not-loaded" });
        this.classify.count(line(event.kind));
        break;
      case "retry":
      case "acknowledged":
      case "stopped":
        this.classify.count(line(event.kind));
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
