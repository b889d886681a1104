import type { PartitionSpan } from "@/lib/model/facts/memory";
import { sumOf } from "@/lib/model/grouping";

const SLOTS_PER_HASH = 8;
const MOST_SLOTS = 2 ** 28;
const VACANT = -1;

/** A 53-bit hash. Two ids that share one are only read a second time, so no answer depends on its quality. */
export function hashOf(id: string): number {
  let low = 0x811c9dc5 | 0;
  let high = 0x2545f491;
  for (let index = 0; index < id.length; index++) {
    const code = id.charCodeAt(index);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul((high << 13) ^ (high >>> 19) ^ code, 0x9e3779b1);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** Two bits for each of many slots: whether a hash has fallen in it, and whether another has. */
class Slots {
  readonly #mask: number;
  readonly #words: Int32Array;

  constructor(hashes: number) {
    const slots = Math.min(MOST_SLOTS, 2 ** Math.ceil(Math.log2(SLOTS_PER_HASH * hashes + 16)));
    this.#mask = slots - 1;
    this.#words = new Int32Array(slots / 16);
  }

  fill(hashes: Float64Array): void {
    const [words, mask] = [this.#words, this.#mask];
    for (let index = 0; index < hashes.length; index++) {
      const slot = (hashes[index] as number) & mask;
      const [word, once] = [words[slot >>> 4] as number, 1 << (2 * slot)];
      words[slot >>> 4] = word | once | ((word & once) << 1);
    }
  }

  /** Adds to `found` those of the hashes whose slot has several. */
  crowded(hashes: Float64Array, found: number[]): void {
    const [words, mask] = [this.#words, this.#mask];
    for (let index = 0; index < hashes.length; index++) {
      const hash = hashes[index] as number;
      const slot = hash & mask;
      if ((words[slot >>> 4] as number) & (2 << (2 * slot)) && hash !== VACANT) found.push(hash);
    }
  }
}

/** Eight bytes for each record that was let go: enough to find it again if another record turns out to have its id. */
export class IdHashes {
  readonly #runs: { partition: number; start: bigint; hashes: Float64Array }[] = [];

  /** `hashes` are those of consecutive offsets. */
  add(partition: number, start: bigint, hashes: Float64Array): void {
    this.#runs.push({ partition, start, hashes });
  }

  /** The hashes that several records have. Only the tenth that share a slot are compared, since a set of all would treble the memory. */
  repeated(): Set<number> {
    const slots = new Slots(sumOf(this.#runs, ({ hashes }) => hashes.length));
    for (const { hashes } of this.#runs) slots.fill(hashes);
    const crowded: number[] = [];
    for (const { hashes } of this.#runs) slots.crowded(hashes, crowded);
    const suspects = new Float64Array(crowded).sort();
    return new Set(suspects.filter((hash, index) => hash === suspects[index - 1]));
  }

  /** Forgets the records that have one of these hashes, and says where they are. */
  take(wanted: ReadonlySet<number>): PartitionSpan[] {
    const places: PartitionSpan[] = [];
    if (wanted.size === 0) return places;
    // A set of large numbers is slow to ask, and nearly every answer is no.
    const slotOf = (hash: number): number => hash & 0xfffff;
    const slots = new Uint8Array(2 ** 20);
    for (const hash of wanted) slots[slotOf(hash)] = 1;
    for (const { partition, start, hashes } of this.#runs) {
      for (let index = 0; index < hashes.length; index++) {
        const hash = hashes[index] ?? VACANT;
        if (slots[slotOf(hash)] === 0 || !wanted.has(hash)) continue;
        hashes[index] = VACANT;
        const [offset, last] = [start + BigInt(index), places.at(-1)];
        if (last?.partition === partition && last.end === offset) last.end++;
        else places.push({ partition, start: offset, end: offset + 1n });
      }
    }
    return places;
  }
}
