const DAY_MS = 86_400_000;

/** How long each kind of data is kept. Null is for ever. */
export interface KeepSettings {
  /** Watch's runs that accounted for everything. */
  cleanRunsMs: number | null;
  /** Every run that watch made. */
  watchRunsMs: number | null;
  /** Runs that people made or imported. */
  otherRunsMs: number | null;
  /** Checks, the remembered ledger and alerts. */
  historyMs: number | null;
}

export const DEFAULT_KEEP: KeepSettings = {
  cleanRunsMs: 2 * DAY_MS,
  watchRunsMs: 30 * DAY_MS,
  otherRunsMs: null,
  historyMs: 90 * DAY_MS,
};
