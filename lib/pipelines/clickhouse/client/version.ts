import { PlainError } from "@/lib/core/evidence/source-error";

const OLDEST = "23.8";

/** Whether a server's `version()` is of this release, such as "24.10", or a later one. */
export function isAtLeast(version: string, release: string): boolean {
  return version.localeCompare(release, "en", { numeric: true }) >= 0;
}

export const isSupported = (version: string): boolean => isAtLeast(version, OLDEST);

/** `version` is null for a server that is too old even to answer the question. */
export function tooOld(version: string | null): PlainError {
  const server = version === null ? "This ClickHouse is older" : `This ClickHouse is ${version}`;
  return new PlainError(
    `Rowtrace needs ClickHouse ${OLDEST} or later. ${server}.`,
    `Upgrade it to ${OLDEST} or later.`,
  );
}
