import type { KeyPath, Mistake } from "./mistake";

export type Keys = Partial<Record<string, unknown>>;

/** A part of the file before validation. It passes over whatever has the wrong shape, which the schema reports. */
export class Part {
  /** Absent unless it is a set of keys. */
  readonly keys?: Keys;
  /** Trimmed. Absent unless it is a single value. */
  readonly text?: string;

  constructor(
    readonly value: unknown,
    private readonly mistakes: Mistake[],
    private readonly path: KeyPath = [],
  ) {
    if (typeof value === "string") this.text = value.trim();
    else if (typeof value === "object" && value !== null && !Array.isArray(value)) this.keys = value;
  }

  at(key: string): Part {
    return new Part(this.keys?.[key], this.mistakes, [...this.path, key]);
  }

  has(key: string): boolean {
    return this.keys?.[key] !== undefined;
  }

  /** The items of a list, or the one value that stands in its place. */
  items(): Part[] {
    if (!Array.isArray(this.value)) return [this];
    return this.value.map((item, index) => new Part(item, this.mistakes, [...this.path, index]));
  }

  refuse(text: string): void {
    this.mistakes.push({ path: this.path, text });
  }

  require(key: string, fix: string): void {
    if (this.keys && !this.has(key)) this.at(key).refuse(`This is missing. ${fix}`);
  }

  forbid(keys: string[], why: string): void {
    for (const key of keys) if (this.has(key)) this.at(key).refuse(why);
  }
}
