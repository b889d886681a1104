import { expect, test } from "vitest";
import { keptSinceMs } from "./ttl";

const [NOW, TODAY] = [Date.parse("2026-03-10T15:30:00Z"), Date.parse("2026-03-10T00:00:00Z")];

test.each([
  ["", "1970-01-01T00:00:00Z"],
  ["event_time + toIntervalHour(1)", "2026-03-10T14:30:00Z"],
  ["event_date + toIntervalDay(1)", "2026-03-10T00:00:00Z"],
  ["event_date + toIntervalDay(7)", "2026-03-04T00:00:00Z"],
  ["toDate(event_time) + toIntervalDay(7)", "2026-03-04T00:00:00Z"],
  ["event_time + toIntervalHour(1) TO DISK 'cold', event_time + toIntervalDay(2)", "2026-03-08T15:30:00Z"],
])("a log with the TTL '%s' is whole since %s", (ttl, since) => {
  expect(keptSinceMs(ttl, NOW, TODAY)).toBe(Date.parse(since));
});
