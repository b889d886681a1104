export const ZONE_COOKIE = "rowtrace-zone";
export const THEME_COOKIE = "rowtrace-theme";

export type Theme = "system" | "light" | "dark";

/** The browser's zone is kept by name, so that the server can write times in it from the first byte. */
export type ZoneChoice = { kind: "pipeline" } | { kind: "utc" } | { kind: "browser"; name: string };

/** How a reader likes pages shown. It lives in two cookies. */
export interface Display {
  zone: ZoneChoice;
  theme: Theme;
}

/** A value that means nothing gives the default. */
export function readDisplay(cookie: (name: string) => string | undefined): Display {
  const theme = cookie(THEME_COOKIE);
  return { zone: readZone(cookie(ZONE_COOKIE) ?? ""), theme: theme === "light" || theme === "dark" ? theme : "system" };
}

export function zoneCookieValue(zone: ZoneChoice): string {
  return zone.kind === "browser" ? `browser:${zone.name}` : zone.kind;
}

function readZone(value: string): ZoneChoice {
  if (value === "utc") return { kind: "utc" };
  const name = /^browser:(.+)$/.exec(value)?.[1];
  return name !== undefined && isZone(name) ? { kind: "browser", name } : { kind: "pipeline" };
}

function isZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return true;
  } catch {
    return false;
  }
}
