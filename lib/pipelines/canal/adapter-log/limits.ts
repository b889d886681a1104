export interface LogLimits {
  files: number;
  /** Each file, as it is given. */
  fileBytes: number;
  /** All files together, once they are unpacked. */
  unpackedBytes: number;
  lines: number;
  /** Past this size, a gzip that is packed tighter than any log is refused without unpacking the rest. */
  tightBytes: number;
}

const GIB = 1024 ** 3;

/** canal-adapter starts a new file at 512 MB. */
export const LOG_LIMITS: LogLimits = {
  files: 20,
  fileBytes: GIB,
  unpackedBytes: 2 * GIB,
  lines: 30_000_000,
  tightBytes: GIB / 4,
};

/** Even a log of one stack trace over and over packs only about 100 to 1. */
export const TIGHTEST_PACKING = 200;

export const SEND_LESS = "Give only the files around the window, or only the lines that `grep -A30 ERROR` keeps.";

export function formatBytes(bytes: number): string {
  return bytes >= GIB ? `${bytes / GIB} GiB` : `${bytes.toLocaleString("en-US")} bytes`;
}
