import { sumOf } from "@/lib/model/grouping";
import type { Span } from "@/lib/model/span";

const MARK_RANGE = 2 ** 53;
const MARKS_SORTED_AT_ONCE = 250_000;
const MOST_PASSES = 16;

export type Place = Span & { partition: number };

/** A 53-bit hash. Two ids that share one are only read a second time, so no answer depends on its quality. */
export function markOf(id: string): number {
  let [low, high] = [0x811c9dc5, 0x2545f491];
  for (let index = 0; index < id.length; index++) {
    const code = id.charCodeAt(index);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul((high << 13) ^ (high >>> 19) ^ code, 0x9e3779b1);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** Eight bytes for each record that was let go: enough to find it again if another record turns out to have its id. */
export class IdMarks {
  readonly #runs: { partition: number; start: bigint; marks: Float64Array }[] = [];

  /** `marks` are those of consecutive offsets. */
  add(partition: number, start: bigint, marks: Float64Array): void {
    this.#runs.push({ partition, start, marks });
  }

  /** The marks that several records have. They are sorted a share at a time, since a copy of all would double the memory. */
  repeated(): Set<number> {
    const count = sumOf(this.#runs, ({ marks }) => marks.length);
    const passes = Math.min(MOST_PASSES, Math.ceil(count / MARKS_SORTED_AT_ONCE));
    const repeated = new Set<number>();
    let share = new Float64Array(Math.ceil((1.1 * count) / Math.max(1, passes)));
    for (let pass = 0; pass < passes; pass++) {
      const [least, most] = [(pass * MARK_RANGE) / passes, ((pass + 1) * MARK_RANGE) / passes];
      let size = 0;
      for (const { marks } of this.#runs) {
        for (let index = 0; index < marks.length; index++) {
          const mark = marks[index] ?? -1;
          if (mark < least || mark >= most) continue;
          if (size === share.length) share = doubled(share);
          share[size++] = mark;
        }
      }
      const sorted = share.subarray(0, size).sort();
      for (let index = 1; index < size; index++)
        if (sorted[index] === sorted[index - 1]) repeated.add(sorted[index] ?? 0);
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
        const mark = marks[index] ?? -1;
        if (slots[slotOf(mark)] === 0 || !wanted.has(mark)) continue;
        marks[index] = -1;
        const [offset, last] = [start + BigInt(index), places.at(-1)];
        if (last?.partition === partition && last.end === offset) last.end++;
        else places.push({ partition, start: offset, end: offset + 1n });
      }
    }
    return places;
  }
}

function doubled(numbers: Float64Array): Float64Array<ArrayBuffer> {
  const larger = new Float64Array(2 * numbers.length);
  larger.set(numbers);
  return larger;
}
