// Enough to hide the latency of a large config, and few enough for a production server not to notice.
const PIPELINES_AT_ONCE = 4;

/** The results are in the order of the items. */
export async function mapAtOnce<T, U>(items: T[], work: (item: T) => Promise<U>): Promise<U[]> {
  const results: U[] = [];
  const waiting = items.entries();
  const takeTurns = async (): Promise<void> => {
    for (const [index, item] of waiting) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: PIPELINES_AT_ONCE }, takeTurns));
  return results;
}
