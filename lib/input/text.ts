/** What a byte that does not fit the encoding becomes. Readers refuse it only in the values that they use. */
export const UNDECODABLE = "\uFFFD";

/** Reads UTF-8 or UTF-16, with or without a byte order mark. Null for a file that is not text. */
export function decodeText(bytes: Uint8Array): string | null {
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  return text.includes("\0") ? null : normaliseText(text);
}

/** Every line ends in "\n", and byte order marks are gone, also those left mid-file by joining files. */
export function normaliseText(text: string): string {
  return text
    .replaceAll("\uFEFF", "")
    .replace(/\r+\n?/g, (ends) => (ends.endsWith("\n") ? "\n" : "\n".repeat(ends.length)));
}

export function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}
