import { least } from "./grouping";

const DAY_MS = 864e5;
// Months and longer are taken at their shortest.
const UNIT_MS: Record<string, number> = {
  Second: 1e3,
  Minute: 6e4,
  Hour: 36e5,
  Day: DAY_MS,
  Week: 6048e5,
  Month: 24192e5,
  Quarter: 76896e5,
  Year: 31536e6,
};

/** The shortest interval in a TTL clause as ClickHouse prints it, or null where it has none. */
export function lifetimeMs(ttl: string): number | null {
  return least(
    [...ttl.matchAll(/toInterval(\w+)\((\d+)\)/g)].map(([, unit = "", count]) => (UNIT_MS[unit] ?? 0) * Number(count)),
  );
}

/** The rules of a TTL clause that delete rows. The others move or recompress them. */
export function deletingRules(ttl: string): string[] {
  return ttl.split(/, (?![^(]*\))/).filter((rule) => rule !== "" && !/\b(TO DISK|TO VOLUME|RECOMPRESS)\b/.test(rule));
}

/** The time from which a system log's TTL has spared every row. One that counts from `event_date` takes whole days. */
export function keptSinceMs(ttl: string, nowMs: number, todayMs: number): number {
  const limits = deletingRules(ttl).map((rule) => {
    const countedFromMs = /event_date|toDate\(/.test(rule) ? todayMs + DAY_MS : nowMs;
    return countedFromMs - (lifetimeMs(rule) ?? Infinity);
  });
  return Math.max(0, ...limits);
}
