import fs from "node:fs";

export const DEFAULT_CONFIG_FILE = "rowtrace.yaml";
export const STORE_CONFIG_HELP = "the config that names the store (default: $ROWTRACE_CONFIG, then ./rowtrace.yaml)";

/** Null when none is named and the default is not there. A file that is named must exist, which the loader checks. */
export function findConfigFile(option: string | undefined): string | null {
  return option || process.env.ROWTRACE_CONFIG || (fs.existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : null);
}
