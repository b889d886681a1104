import { expect, test } from "vitest";
import { readDisplay, THEME_COOKIE, ZONE_COOKIE, zoneCookieValue, type ZoneChoice } from "./display";

const read = (cookies: Record<string, string>) => readDisplay((name) => cookies[name]);

test.each<ZoneChoice>([{ kind: "pipeline" }, { kind: "utc" }, { kind: "browser", name: "Asia/Kathmandu" }])(
  "the zone $kind is remembered",
  (zone) => {
    expect(read({ [ZONE_COOKIE]: zoneCookieValue(zone), [THEME_COOKIE]: "dark" })).toEqual({ zone, theme: "dark" });
  },
);

test.each(["", "browser:", "browser:Mars/Olympus", "<b>"])("the cookie value %j gives the defaults", (value) => {
  expect(read({ [ZONE_COOKIE]: value, [THEME_COOKIE]: value })).toEqual({
    zone: { kind: "pipeline" },
    theme: "system",
  });
});
