// The scan steps over JSON without building anything. Each step gives the position after what it read, or FAILED.

const FAILED = -1;
export const QUOTE = 0x22;
export const BRACE = 0x7b;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const BRACKET = 0x5b;
const CLOSING_BRACKET = 0x5d;
const CLOSING_BRACE = 0x7d;
const DEEPEST = 64;
const NOWHERE = -1;
const NOT_ASCII = /[^ -~]/;
const WORDS = ["true", "false", "null"];
const ESCAPE = /^(["\\/bfnrt]|u[\da-fA-F]{4})/;

const isDigit = (byte: number | undefined): boolean => byte !== undefined && byte >= 0x30 && byte <= 0x39;

function pastSpace(bytes: Buffer, from: number): number {
  let at = from;
  for (let byte = bytes[at]; byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;) byte = bytes[++at];
  return at;
}

function holds(bytes: Buffer, at: number, ascii: string): boolean {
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

const startsNumber = (byte: number | undefined): boolean => byte === 0x2d || isDigit(byte);

function pastValue(bytes: Buffer, at: number, depth: number): number {
  const byte = bytes[at];
  if (byte === QUOTE) return pastString(bytes, at, true);
  if (startsNumber(byte)) return pastNumber(bytes, at);
  if (depth > DEEPEST) return FAILED;
  if (byte === BRACE || byte === BRACKET) return pastMembers(bytes, at, null, depth + 1);
  const word = WORDS.find((one) => holds(bytes, at, one));
  return word ? at + word.length : FAILED;
}

function pastField(bytes: Buffer, at: number, fields: number[] | null, depth: number): number {
  const nameEnd = bytes[at] === QUOTE ? pastString(bytes, at, fields === null) : FAILED;
  if (nameEnd === FAILED) return FAILED;
  const colon = pastSpace(bytes, nameEnd);
  const start = pastSpace(bytes, colon + 1);
  const end = bytes[colon] === COLON ? pastValue(bytes, start, depth) : FAILED;
  fields?.push(at + 1, nameEnd - 1, start, end);
  return end;
}

/**
 * Over an object or a list. Adds four positions to `fields` for each of an object's: where its name starts and ends,
 * and its value. Their names may have no escape.
 */
function pastMembers(bytes: Buffer, from: number, fields: number[] | null, depth = 0): number {
  const closing = bytes[from] === BRACE ? CLOSING_BRACE : CLOSING_BRACKET;
  let at = pastSpace(bytes, from + 1);
  if (bytes[at] === closing) return at + 1;
  for (;;) {
    const end = closing === CLOSING_BRACE ? pastField(bytes, at, fields, depth) : pastValue(bytes, at, depth);
    if (end === FAILED) return FAILED;
    at = pastSpace(bytes, end);
    if (bytes[at] !== COMMA) return bytes[at] === closing ? at + 1 : FAILED;
    at = pastSpace(bytes, at + 1);
  }
}

/**
 * A few fields of a plain JSON object, found without decoding the others, which is two to five times as fast. Whatever
 * this is not sure of is left to the whole decoding.
 */
export class Glance {
  private constructor(
    private readonly bytes: Buffer,
    private readonly fields: number[],
  ) {}

  static of(bytes: Buffer): Glance | null {
    const fields: number[] = [];
    const end = bytes[0] === BRACE ? pastMembers(bytes, 0, fields) : FAILED;
    if (end === FAILED || pastSpace(bytes, end) !== bytes.length) return null;
    const glance = new Glance(bytes, fields);
    return glance.#hasOwnRules() ? null : glance;
  }

  /** A string, or a number as it is written. Null for anything else, and where the field is not there. */
  textAt(path: string): string | null {
    const { bytes } = this;
    const [start, end] = this.#placeOf(path) ?? [];
    if (start === undefined || end === undefined) return null;
    if (bytes[start] !== QUOTE) return startsNumber(bytes[start]) ? bytes.toString("latin1", start, end) : null;
    const text = bytes.toString(undefined, start + 1, end - 1);
    return text.includes("\\") ? (JSON.parse(`"${text}"`) as string) : text;
  }

  /** Where in the bytes the field's value begins. */
  startOf(path: string): number | null {
    return this.#placeOf(path)?.[0] ?? null;
  }

  #placeOf(path: string): number[] | null {
    if (NOT_ASCII.test(path) || path.startsWith("__proto__")) return null;
    const whole = this.#find(path);
    if (whole !== NOWHERE) return this.fields.slice(whole + 2, whole + 4);
    const dot = path.indexOf(".");
    const found = dot > 0 ? this.#find(path.slice(0, dot)) : NOWHERE;
    const start = found === NOWHERE ? undefined : this.fields[found + 2];
    const fields: number[] = [];
    if (start === undefined || this.bytes[start] !== BRACE || pastMembers(this.bytes, start, fields) === FAILED)
      return null;
    return new Glance(this.bytes, fields).#placeOf(path.slice(dot + 1));
  }

  /** The last of two fields with one name counts. */
  #find(name: string): number {
    const { bytes, fields } = this;
    for (let index = fields.length - 4; index >= 0; index -= 4) {
      const start = fields[index] ?? 0;
      if (fields[index + 1] === start + name.length && holds(bytes, start, name)) return index;
    }
    return NOWHERE;
  }

  /** Connect's envelope, Debezium's, or a change that a transform has flattened. */
  #hasOwnRules(): boolean {
    const has = (name: string): boolean => this.#find(name) !== NOWHERE;
    return (has("payload") && has("schema")) || (has("op") && has("source")) || has("__op") || has("__deleted");
  }
}
