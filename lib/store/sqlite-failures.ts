import { StoreError } from "./errors";

const codeOf = (error: Error): string => ("code" in error ? String(error.code) : "");

/** A `StoreError` for whatever an operator can mend. A fault in a statement is Rowtrace's own, and stays as it is. */
export function explainFailure(error: unknown, file: string): unknown {
  if (!(error instanceof Error)) return error;
  const code = codeOf(error);
  // SQLite says FULL only of some writes. A quota, a limit on a file's size and a side file that cannot grow give IOERR.
  const isFull = code === "SQLITE_FULL" || code === "ENOSPC" || code === "EDQUOT";
  if (isFull || code.startsWith("SQLITE_IOERR")) {
    return new StoreError(
      `Cannot write to ${file}: its disk is ${isFull ? "full" : "full or failing"} (${code}). ` +
        "Free some space there, or move the folder to another disk and set ROWTRACE_DATA_DIR.",
    );
  }
  if (/^SQLITE_(NOTADB|CORRUPT)/.test(code)) {
    return new StoreError(
      `${file} is damaged, or is not a Rowtrace store. Restore it, or set ROWTRACE_DATA_DIR to another folder.`,
    );
  }
  if (code.startsWith("SQLITE_BUSY")) {
    return new StoreError(`Another process keeps ${file} locked. End its transaction, and try again.`, true);
  }
  if (/^(E[A-Z]+$|SQLITE_(CANTOPEN|READONLY|PERM))/.test(code)) {
    return new StoreError(
      `Cannot write to ${file} (${code}). Set ROWTRACE_DATA_DIR to a folder that this user can write to.`,
    );
  }
  return error;
}

export function explainOpenFailure(error: unknown, file: string): unknown {
  if (!(error instanceof Error)) return error;
  if (codeOf(error) === "ERR_DLOPEN_FAILED" || error.message.includes("Could not locate the bindings file")) {
    return new StoreError(
      "The SQLite driver is not built for this version of Node. Run `npm rebuild better-sqlite3` where Rowtrace is " +
        "installed, with install scripts allowed. Without a prebuilt binary that takes python3, make and a C++ compiler.",
    );
  }
  return explainFailure(error, file);
}
