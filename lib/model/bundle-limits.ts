export const BUNDLE_LIMITS = {
  /** It must stay under `proxyClientMaxBodySize` in next.config.js, at which Next cuts a body silently. */
  uploadMib: 32,
  /** What a gzipped upload may unpack to. The server parses it while it answers everyone else. */
  unpackedUploadMib: 128,
  /** On the command line, and for export. Just under the longest string that V8 can hold. */
  fileMib: 500,
} as const;

export const MIB = 1024 * 1024;
