const MOST_SEEDS = 100_000;

/** Reads a list such as `1-20,31`. */
export function parseSeeds(text: string): number[] {
  const seeds = text.split(",").flatMap((item) => {
    const [, first, last = first] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(item.trim()) ?? [];
    const count = Number(last) - Number(first) + 1;
    if (!(count >= 1 && count <= MOST_SEEDS)) {
      throw new Error(`"${item}" is neither a seed nor a rising range of at most ${MOST_SEEDS}. Write 7, or 1-20,31.`);
    }
    return Array.from({ length: count }, (_, index) => Number(first) + index);
  });
  return [...new Set(seeds)];
}
