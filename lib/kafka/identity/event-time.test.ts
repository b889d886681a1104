import fc from "fast-check";
import { Temporal } from "temporal-polyfill";
import { expect, test } from "vitest";
import { eventTimeMs } from "./event-time";

test("a time is read the same whatever was read before it", () => {
  // Around the end of summer time in Berlin, and of a day.
  const time = fc.record({
    minute: fc.constantFrom("2026-10-25T01:59", "2026-10-25 03:00", "2026-12-31T23:59"),
    seconds: fc.constantFrom(":00", ":59", ":07.5", ":07.123", ":59.999999", ""),
    suffix: fc.constantFrom("", "Z", "+05:30", "-08:00"),
    zone: fc.constantFrom("UTC", "Europe/Berlin"),
  });
  fc.assert(
    fc.property(
      time,
      fc.array(fc.tuple(time, fc.constantFrom("seconds", "suffix", "zone", "minute"))),
      (first, changes) => {
        let own = first;
        for (const [other, key] of changes) {
          own = { ...own, [key]: other[key] };
          const text = own.minute + own.seconds + own.suffix;
          const instant = own.suffix
            ? Temporal.Instant.from(text)
            : Temporal.PlainDateTime.from(text).toZonedDateTime(own.zone);
          expect(eventTimeMs(text, own.zone), text).toBe(instant.epochMilliseconds);
        }
      },
    ),
    { seed: 20_261_225, numRuns: 200 },
  );
});
