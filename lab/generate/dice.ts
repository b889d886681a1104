import { createHash } from "node:crypto";

/** Random choices that a seed repeats. They are hashes, so neighbouring seeds have nothing in common. */
export class Dice {
  private throws = 0;

  constructor(private readonly seed: number) {}

  /** At least 0 and less than 1. */
  fraction(): number {
    return createHash("sha256").update(`${this.seed}/${this.throws++}`).digest().readUInt32BE() / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  pick<T>(first: T, ...others: T[]): T {
    return others[this.between(-1, others.length - 1)] ?? first;
  }

  shuffle<T>(items: T[]): T[] {
    const drawn = items.map((item) => ({ item, place: this.fraction() }));
    return drawn.sort((a, b) => a.place - b.place).map(({ item }) => item);
  }
}
