import fc from "fast-check";
import { Temporal } from "temporal-polyfill";
import { describe, expect, test } from "vitest";
import { parseDurationMs } from "./duration";
import { parseTimeMs, parseTimezone } from "./time";
import { parseWindow } from "./window";

const NOW = new Date("2026-12-25T12:00:00Z");
const read = (text: string, zone = "Europe/Berlin") => new Date(parseTimeMs(text, zone, NOW)).toISOString();

describe("times", () => {
  test.each([
    "2026-12-24T01:00:00Z",
    "2026-12-24t01:00z",
    "2026-12-24 01:00:00 UTC",
    "2026-12-24T10:00:00+09:00",
    "2026-12-23 20:00:00.000000-05",
    "2026-12-24 06:30 +0530",
    "2026-12-24 03:00 GMT+02:00",
    "2026-12-24T02:00:00",
    " 2026/12/24 2:00 ",
    "1798074000",
    "1798074000000",
  ])("%s", (text) => {
    expect(read(text)).toBe("2026-12-24T01:00:00.000Z");
  });

  test("a date alone is the start of that day, also where midnight is skipped", () => {
    expect(read("2026-12-24")).toBe("2026-12-23T23:00:00.000Z");
    expect(read("2026-09-06", "America/Santiago")).toBe("2026-09-06T04:00:00.000Z");
  });

  test.each([
    ["01/02/2026", "day first"],
    ["24.12.2026 01:00", "year first"],
    ["20261224", "10 digits"],
    ["2026-03-29 02:30", "does not exist in Europe/Berlin"],
    ["2026-10-25 02:30", "+02:00 or +01:00"],
    ["2026-02-30", "calendar"],
    ["2026-12-24 25:00", "calendar"],
    ["2026-12-24-01", "not a time"],
    ["2026-12-24 01:00 IST", "abbreviation"],
    ["2026-12-24 1:00 pm", "24-hour"],
    ["01:00", "no date"],
    ["yesterday", "not a time"],
  ])("refuses %s", (text, reason) => {
    expect(() => read(text)).toThrow(reason);
  });

  test("any instant reads back from each form in which it can be written", () => {
    const zones = fc.constantFrom("UTC", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe");
    const property = fc.property(fc.integer({ min: 1e12, max: 4e12 }), zones, (epochMs, zone) => {
      const time = Temporal.Instant.fromEpochMilliseconds(epochMs).toZonedDateTimeISO(zone);
      const forms = [String(epochMs), time.toInstant().toString(), time.toString({ timeZoneName: "never" })];
      for (const form of forms) expect(parseTimeMs(form, "Asia/Tokyo", NOW)).toBe(epochMs);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("durations", () => {
  test.each([
    ["90s", 90_000],
    ["1h30m", 5_400_000],
    ["1.5 Hours", 5_400_000],
    ["1d", 86_400_000],
    ["250ms", 250],
  ])("%s", (text, ms) => {
    expect(parseDurationMs(text)).toBe(ms);
  });

  test.each(["", "2", "-1h", "0s", "1h30", "1M", "2 fortnights", "1,5h", "1h 2x", "1y"])("refuses %j", (text) => {
    expect(() => parseDurationMs(text)).toThrow(JSON.stringify(text));
  });
});

test("zones are IANA names, in any case", () => {
  expect(["utc", "asia/tokyo"].map(parseTimezone)).toEqual(["UTC", "Asia/Tokyo"]);
  for (const zone of ["CST", "+09:00", "Europe/Nowhere"]) expect(() => parseTimezone(zone)).toThrow("not a time zone");
});

describe("windows", () => {
  test("end now at the latest", () => {
    const morning = { from: "2026-12-25T00:00:00.000Z", to: NOW.toISOString() };
    expect(parseWindow({ last: "12h" }, "UTC", NOW)).toEqual(morning);
    expect(parseWindow({ from: "2026-12-25", to: "now" }, "UTC", NOW)).toEqual(morning);
    expect(parseWindow({ from: "2026-12-25", to: "2030-01-01" }, "UTC", NOW)).toEqual(morning);
  });

  test.each([
    [{ from: "2026-12-26", to: "2026-12-27" }, "starts in the future"],
    [{ from: "2026-12-24", to: "2026-12-24" }, "end after it starts"],
    [{ from: "2026-11-01", to: "2026-12-03" }, "31 days"],
    [{ from: "2026-12-24" }, "Give the end"],
    [{ from: "2026-12-24", last: "1h" }, "not both"],
  ])("refuses %j", (typed, reason) => {
    expect(() => parseWindow(typed, "UTC", NOW)).toThrow(reason);
  });
});
