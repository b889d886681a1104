// Steps over JSON without building anything. Each function gives the position after what it read, or FAILED.

export const FAILED = -1;
export const QUOTE = 0x22;
export const BRACE = 0x7b;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const BRACKET = 0x5b;
const CLOSING_BRACKET = 0x5d;
const CLOSING_BRACE = 0x7d;
const DEEPEST = 64;
const WORDS = ["true", "false", "null"];
const ESCAPE = /^(["\\/bfnrt]|u[\da-fA-F]{4})/;

const isDigit = (byte: number | undefined): boolean => byte !== undefined && byte >= 0x30 && byte <= 0x39;

export function pastSpace(bytes: Buffer, from: number): number {
  let at = from;
  for (let byte = bytes[at]; byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;) byte = bytes[++at];
  return at;
}

export function holds(bytes: Buffer, at: number, ascii: string): boolean {
  for (let index = 0; index < ascii.length; index++) if (bytes[at + index] !== ascii.charCodeAt(index)) return false;
  return true;
}

function pastString(bytes: Buffer, from: number, mayEscape: boolean): number {
  for (let at = from + 1; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) return at + 1;
    if (byte < 0x20) break;
    if (byte === BACKSLASH && !(mayEscape && ESCAPE.test(bytes.toString("latin1", ++at, at + 5)))) break;
  }
  return FAILED;
}

function pastDigits(bytes: Buffer, from: number): number {
  let at = from;
  while (isDigit(bytes[at])) at++;
  return at > from ? at : FAILED;
}

function pastNumber(bytes: Buffer, from: number): number {
  let at = bytes[from] === 0x2d ? from + 1 : from;
  at = bytes[at] === 0x30 ? at + 1 : pastDigits(bytes, at);
  if (at !== FAILED && bytes[at] === 0x2e) at = pastDigits(bytes, at + 1);
  if (at === FAILED || (bytes[at] !== 0x65 && bytes[at] !== 0x45)) return at;
  return pastDigits(bytes, bytes[at + 1] === 0x2b || bytes[at + 1] === 0x2d ? at + 2 : at + 1);
}

export const startsNumber = (byte: number | undefined): boolean => byte === 0x2d || isDigit(byte);

function pastValue(bytes: Buffer, at: number, depth: number): number {
  const byte = bytes[at];
  if (byte === QUOTE) return pastString(bytes, at, true);
  if (startsNumber(byte)) return pastNumber(bytes, at);
  if (depth > DEEPEST) return FAILED;
  if (byte === BRACE) return pastObject(bytes, at, null, depth + 1);
  if (byte === BRACKET) return pastList(bytes, at, depth + 1);
  const word = WORDS.find((one) => holds(bytes, at, one));
  return word ? at + word.length : FAILED;
}

function pastList(bytes: Buffer, from: number, depth: number): number {
  let at = pastSpace(bytes, from + 1);
  if (bytes[at] === CLOSING_BRACKET) return at + 1;
  for (;;) {
    const end = pastValue(bytes, at, depth);
    if (end === FAILED) return FAILED;
    at = pastSpace(bytes, end);
    if (bytes[at] !== COMMA) return bytes[at] === CLOSING_BRACKET ? at + 1 : FAILED;
    at = pastSpace(bytes, at + 1);
  }
}

/** Adds four positions to `fields` for each: where its name starts and ends, and its value. Their names may have no escape. */
export function pastObject(bytes: Buffer, from: number, fields: number[] | null, depth = 0): number {
  let at = pastSpace(bytes, from + 1);
  if (bytes[at] === CLOSING_BRACE) return at + 1;
  for (;;) {
    const nameEnd = bytes[at] === QUOTE ? pastString(bytes, at, fields === null) : FAILED;
    if (nameEnd === FAILED) return FAILED;
    const colon = pastSpace(bytes, nameEnd);
    const start = pastSpace(bytes, colon + 1);
    const end = bytes[colon] === COLON ? pastValue(bytes, start, depth) : FAILED;
    if (end === FAILED) return FAILED;
    fields?.push(at + 1, nameEnd - 1, start, end);
    at = pastSpace(bytes, end);
    if (bytes[at] !== COMMA) return bytes[at] === CLOSING_BRACE ? at + 1 : FAILED;
    at = pastSpace(bytes, at + 1);
  }
}
