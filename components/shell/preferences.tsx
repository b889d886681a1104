"use client";

import { createContext, use, useEffect, useMemo, useState, useSyncExternalStore, type ReactNode } from "react";
import { THEME_COOKIE, ZONE_COOKIE, zoneCookieValue, type Display, type Theme, type ZoneChoice } from "./display";

const YEAR_SECONDS = 365 * 86_400;

interface Preferences {
  zone: ZoneChoice["kind"];
  browserZone: string;
  theme: Theme;
  setZone: (zone: ZoneChoice["kind"]) => void;
  setTheme: (theme: Theme) => void;
}

const Context = createContext<Preferences | null>(null);

const subscribeToNothing = () => (): void => undefined;

let ownZone: string | undefined;
const readOwnZone = (): string => (ownZone ??= new Intl.DateTimeFormat().resolvedOptions().timeZone);

function remember(name: string, value: string): void {
  document.cookie = `${name}=${encodeURIComponent(value)}; Path=/; Max-Age=${YEAR_SECONDS}; SameSite=Lax`;
}

/** `initial` is what the server read from the cookies and rendered with. */
export function PreferencesProvider({ initial, children }: { initial: Display; children: ReactNode }): ReactNode {
  const [zone, setZone] = useState(initial.zone.kind);
  const [theme, setTheme] = useState(initial.theme);
  const remembered = initial.zone.kind === "browser" ? initial.zone.name : "UTC";
  const browserZone = useSyncExternalStore(subscribeToNothing, readOwnZone, () => remembered);

  // The browser may have travelled since its zone was remembered.
  useEffect(() => {
    if (zone === "browser") remember(ZONE_COOKIE, zoneCookieValue({ kind: zone, name: browserZone }));
  }, [zone, browserZone]);

  const value = useMemo<Preferences>(
    () => ({
      zone,
      browserZone,
      theme,
      setZone: (kind) => {
        remember(ZONE_COOKIE, zoneCookieValue({ kind, name: browserZone }));
        setZone(kind);
      },
      setTheme: (next) => {
        remember(THEME_COOKIE, next);
        document.documentElement.dataset.theme = next;
        setTheme(next);
      },
    }),
    [zone, browserZone, theme],
  );
  return <Context value={value}>{children}</Context>;
}

export function usePreferences(): Preferences {
  const preferences = use(Context);
  if (!preferences) throw new Error("usePreferences needs the PreferencesProvider of the root layout.");
  return preferences;
}

/** The zone in which the reader wants the times of a pipeline. */
export function useZone(pipelineZone: string): string {
  const { zone, browserZone } = usePreferences();
  return { pipeline: pipelineZone, utc: "UTC", browser: browserZone }[zone];
}
