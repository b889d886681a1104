/** As in Jackson, which Connect reads JSON with. A few thousand levels would overflow the stack of whatever walks them. */
const MOST_NESTING = 1000;

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => isDeeperThan(part, levels - 1));
}

/** Gives the value back, or throws. `size` is of what it was read from: a small one cannot be deep, and is not walked. */
export function notTooDeep<T>(value: T, size: number): T {
  // A number can be an object of its own.
  if (size > MOST_NESTING && isDeeperThan(value, MOST_NESTING + 1)) throw new RangeError("It is nested too deeply.");
  return value;
}
