import { least } from "./grouping";

// Months and longer are taken at their shortest.
const UNIT_MS: Record<string, number> = {
  Second: 1e3,
  Minute: 6e4,
  Hour: 36e5,
  Day: 864e5,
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
