import {
  LOG_EVENTS,
  LOG_GRACE_MS,
  type AdapterLog,
  type FailingBulk,
  type FailureCause,
  type Occurrences,
  type Phase,
  type SampleLine,
} from "@/lib/model/adapter-log";
import type { Scope } from "@/lib/model/scope";
import type { Failure } from "./events";

type Summary = Pick<AdapterLog, "events" | "causes" | "bulk" | "samples">;

const MOST_CAUSES = 20;
const MOST_SAMPLES_OF_A_KIND = 3;

function combine(a: Occurrences | undefined, b: Occurrences): Occurrences {
  if (!a) return b;
  return {
    before: a.before + b.before,
    during: a.during + b.during,
    after: a.after + b.after,
    firstMs: Math.min(a.firstMs, b.firstMs),
    lastMs: Math.max(a.lastMs, b.lastMs),
  };
}

const nearestFirst = ({ seen: a }: FailureCause, { seen: b }: FailureCause): number =>
  b.during - a.during || b.after - a.after || b.lastMs - a.lastMs;

/** Counts and a few examples, of one file or of several, in room that does not grow with them. */
export class LogCounts {
  readonly #events: AdapterLog["events"] = {};
  readonly #causes = new Map<string, FailureCause>();
  readonly #samples = new Map<string, SampleLine[]>();
  #bulk: FailingBulk | null = null;

  constructor(private readonly window: Pick<Scope, "fromMs" | "toMs">) {}

  get summary(): Summary {
    return {
      events: this.#events,
      causes: [...this.#causes.values()].sort(nearestFirst),
      bulk: this.#bulk,
      samples: [...this.#samples.values()].flat().sort((a, b) => a.atMs - b.atMs),
    };
  }

  count(line: SampleLine, failure: Failure | null): void {
    const { kind, atMs } = line;
    const seen = { before: 0, during: 0, after: 0, firstMs: atMs, lastMs: atMs };
    seen[this.#phaseOf(atMs)] = 1;
    this.#events[kind] = combine(this.#events[kind], seen);
    this.#addSample(line);
    if (failure) this.#addCause({ type: failure.type, field: failure.field, text: failure.text, seen });
  }

  addBulk(bulk: FailingBulk): void {
    const { fromMs, toMs } = this.window;
    const distance = ({ firstMs, lastMs }: FailingBulk): number => Math.max(0, fromMs - lastMs, firstMs - toMs);
    const nearer = this.#bulk ? distance(this.#bulk) - distance(bulk) || bulk.attempts - this.#bulk.attempts : 1;
    if (nearer > 0) this.#bulk = bulk;
  }

  addAll({ events, causes, bulk, samples }: Summary): void {
    for (const kind of LOG_EVENTS) if (events[kind]) this.#events[kind] = combine(this.#events[kind], events[kind]);
    for (const cause of causes) this.#addCause(cause);
    for (const sample of samples) this.#addSample(sample);
    if (bulk) this.addBulk(bulk);
  }

  #phaseOf(atMs: number): Phase {
    return atMs < this.window.fromMs ? "before" : atMs < this.window.toMs + LOG_GRACE_MS ? "during" : "after";
  }

  #addCause(cause: FailureCause): void {
    const key = `${cause.type} ${cause.field}`;
    const known = this.#causes.get(key);
    // An example from the window says more about it than an older one.
    const example = known && (known.seen.during > 0 || cause.seen.during === 0) ? known : cause;
    this.#causes.set(key, { ...example, seen: combine(known?.seen, cause.seen) });
    if (this.#causes.size <= MOST_CAUSES) return;
    const [least] = [...this.#causes].reduce((a, b) => (nearestFirst(a[1], b[1]) > 0 ? a : b));
    this.#causes.delete(least);
  }

  #addSample(line: SampleLine): void {
    const key = `${line.kind} ${this.#phaseOf(line.atMs)}`;
    const kept = this.#samples.get(key) ?? [];
    if (kept.length < MOST_SAMPLES_OF_A_KIND && kept.every(({ text }) => text !== line.text)) {
      this.#samples.set(key, [...kept, line]);
    }
  }
}
