import { BRACE, FAILED, holds, pastObject, pastSpace, QUOTE, startsNumber } from "./json-scan";

const NOWHERE = -1;
const NOT_ASCII = /[^ -~]/;

/**
 * A few fields of a plain JSON object, found without decoding the others, which is ten times as fast. Whatever this is
 * not sure of is left to the whole decoding.
 */
export class Glance {
  private constructor(
    private readonly bytes: Buffer,
    private readonly fields: number[],
  ) {}

  static of(bytes: Buffer): Glance | null {
    const fields: number[] = [];
    const end = bytes[0] === BRACE ? pastObject(bytes, 0, fields) : FAILED;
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
    const found = this.#find(path);
    return found === NOWHERE ? this.#below(path) : this.fields.slice(found + 2, found + 4);
  }

  #below(path: string): number[] | null {
    const dot = path.indexOf(".");
    const found = dot > 0 ? this.#find(path.slice(0, dot)) : NOWHERE;
    const start = found === NOWHERE ? undefined : this.fields[found + 2];
    const fields: number[] = [];
    if (start === undefined || this.bytes[start] !== BRACE || pastObject(this.bytes, start, fields) === FAILED)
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
