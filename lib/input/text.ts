import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** What a byte that does not fit the encoding becomes. Readers refuse it only in the values that they use. */
export const UNDECODABLE = "\uFFFD";

export const SAVE_AS_TEXT = "Save it as UTF-8, or as UTF-16 with a byte order mark.";

/**
 * UTF-8, or the UTF-16 that a byte order mark names. Null for a file that is not text. `check` may refuse the text
 * before its line ends are rewritten, which takes memory for each.
 */
export function decodeText(bytes: Uint8Array, check?: (text: string) => void): string | null {
  const text = legacyHookDecode(bytes);
  if (text.includes("\0")) return null;
  check?.(text);
  return normaliseText(text);
}

/** Every line ends in "\n", and byte order marks are gone, also those left mid-file by joining files. */
export function normaliseText(text: string): string {
  return text
    .replaceAll("\uFEFF", "")
    .replace(/\r+\n?/g, (ends) => (ends.endsWith("\n") ? "\n" : "\n".repeat(ends.length)));
}
