import { sumOf } from "@/lib/model/grouping";
import type { Span } from "@/lib/model/span";

const MARK_RANGE = 2 ** 53;
const MARKS_AT_ONCE = 500_000;
const MOST_PASSES = 16;
const VACANT = -1;

export type Place = Span & { partition: number };

/** A 53-bit hash. Two ids that share one are only read a second time, so no answer depends on its quality. */
export function markOf(id: string): number {
  let low = 0x811c9dc5 | 0;
  let high = 0x2545f491;
  for (let index = 0; index < id.length; index++) {
    const code = id.charCodeAt(index);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul((high << 13) ^ (high >>> 19) ^ code, 0x9e3779b1);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** Open addressing in one typed array. A Set would box each number. */
class MarkSet {
  #slots: Float64Array;
  #size = 0;

  constructor(expected: number) {
    this.#slots = new Float64Array(2 ** Math.ceil(Math.log2(2 * expected + 16)));
  }

  clear(): void {
    this.#slots.fill(VACANT);
    this.#size = 0;
  }

  /** Adds the marks from `least` up to `most`, and puts those that were there already in `repeated`. */
  addShare(marks: Float64Array, least: number, most: number, repeated: Set<number>): void {
    for (let index = 0; index < marks.length; index++) {
      const mark = marks[index] as number;
      if (mark >= least && mark < most && !this.#add(mark)) repeated.add(mark);
    }
  }

  #add(mark: number): boolean {
    if (this.#size > 0.75 * this.#slots.length) this.#grow();
    const slots = this.#slots;
    const mask = slots.length - 1;
    for (let slot = (mark ^ (mark / 2 ** 32)) & mask; ; slot = (slot + 1) & mask) {
      if (slots[slot] === mark) return false;
      if (slots[slot] !== VACANT) continue;
      slots[slot] = mark;
      this.#size++;
      return true;
    }
  }

  #grow(): void {
    const held = this.#slots;
    this.#slots = new Float64Array(2 * held.length);
    this.clear();
    this.addShare(held, 0, MARK_RANGE, new Set());
  }
}

/** Eight bytes for each record that was let go: enough to find it again if another record turns out to have its id. */
export class IdMarks {
  readonly #runs: { partition: number; start: bigint; marks: Float64Array }[] = [];

  /** `marks` are those of consecutive offsets. */
  add(partition: number, start: bigint, marks: Float64Array): void {
    this.#runs.push({ partition, start, marks });
  }

  /** The marks that several records have. They go through a table a share at a time, since one of all would treble the memory. */
  repeated(): Set<number> {
    const count = sumOf(this.#runs, ({ marks }) => marks.length);
    const passes = Math.min(MOST_PASSES, Math.ceil(count / MARKS_AT_ONCE));
    const repeated = new Set<number>();
    const seen = new MarkSet(count / Math.max(1, passes));
    for (let pass = 0; pass < passes; pass++) {
      const [least, most] = [(pass * MARK_RANGE) / passes, ((pass + 1) * MARK_RANGE) / passes];
      seen.clear();
      for (const { marks } of this.#runs) seen.addShare(marks, least, most, repeated);
    }
    return repeated;
  }

  /** Forgets the records that have one of these marks, and says where they are. */
  take(wanted: ReadonlySet<number>): Place[] {
    const places: Place[] = [];
    if (wanted.size === 0) return places;
    // A set of large numbers is slow to ask, and nearly every answer is no.
    const slotOf = (mark: number): number => mark & 0xfffff;
    const slots = new Uint8Array(2 ** 20);
    for (const mark of wanted) slots[slotOf(mark)] = 1;
    for (const { partition, start, marks } of this.#runs) {
      for (let index = 0; index < marks.length; index++) {
        const mark = marks[index] ?? VACANT;
        if (slots[slotOf(mark)] === 0 || !wanted.has(mark)) continue;
        marks[index] = VACANT;
        const [offset, last] = [start + BigInt(index), places.at(-1)];
        if (last?.partition === partition && last.end === offset) last.end++;
        else places.push({ partition, start: offset, end: offset + 1n });
      }
    }
    return places;
  }
}
