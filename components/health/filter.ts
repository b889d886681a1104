import { HEALTHS, type Health } from "@/lib/model/health";

const SHOWN_AT_FIRST = 100;

/** What an address selects, as the API takes it. A value that means nothing is dropped, so a mangled link still opens. */
export function filterIn(valueOf: (name: string) => string | null): {
  search: string;
  health: Health | null;
  limit: string | null;
} {
  return {
    search: (valueOf("search") ?? "").replace(/[\s\p{Cc}]+/gu, " ").slice(0, 200),
    health: HEALTHS.find((health) => health === valueOf("health")) ?? null,
    limit: valueOf("all") ? null : String(SHOWN_AT_FIRST),
  };
}

/** The same, as the service takes it. */
export const inputIn = (valueOf: (name: string) => string | null): object =>
  Object.fromEntries(Object.entries(filterIn(valueOf)).filter(([, value]) => value));
