const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Resolves at Ctrl-C or SIGTERM. The handlers stay, because npm passes on a Ctrl-C that has already arrived. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of SIGNALS) {
      process.on(signal, () => {
        resolve();
      });
    }
  });
}
