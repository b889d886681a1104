import type { RegistryFormat } from "@/lib/model/record-format";

/**
 * A decoded key or value. In plain JSON a number is its text, since a double cannot hold a 64-bit id. Where a schema
 * gives the types, whatever is not a string or a boolean is a `Scalar`.
 */
export type Tree = string | boolean | null | Scalar | Tree[] | Fields;

export interface Fields {
  [name: string]: Tree;
}

export class Scalar {
  constructor(
    readonly kind: "number" | "time" | "enum" | "bytes",
    /** As a person would write it: a time in ISO 8601, an enum by its name, bytes in base64. */
    readonly text: string,
    /** The number that stands for a time or an enum on the wire, which is what an integer column gets. */
    readonly count: string | null = null,
  ) {}
}

export const numberOf = (value: number | bigint | string): Scalar => new Scalar("number", String(value));

export const bytesOf = (bytes: Uint8Array): Scalar => new Scalar("bytes", Buffer.from(bytes).toString("base64"));

export const isFields = (tree: unknown): tree is Fields =>
  typeof tree === "object" && tree !== null && !Array.isArray(tree) && !(tree instanceof Scalar);

export const fieldOf = (tree: Tree | undefined, name: string): Tree | undefined =>
  isFields(tree) && Object.hasOwn(tree, name) ? tree[name] : undefined;

/** The text of a plain value, or null for anything else. */
export function textOf(tree: Tree | undefined): string | null {
  if (typeof tree === "string") return tree;
  if (typeof tree === "boolean") return String(tree);
  return tree instanceof Scalar ? tree.text : null;
}

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

/** JSON text, with every digit of its numbers. */
export function jsonOf(tree: Tree): string {
  if (tree instanceof Scalar) {
    return tree.kind === "number" && JSON_NUMBER.test(tree.text) ? tree.text : JSON.stringify(tree.text);
  }
  if (Array.isArray(tree)) return `[${tree.map(jsonOf).join()}]`;
  if (!isFields(tree)) return JSON.stringify(tree);
  const fields = Object.entries(tree).map(([name, value]) => `${JSON.stringify(name)}:${jsonOf(value)}`);
  return `{${fields.join()}}`;
}

/** A schema with all that it refers to. Each of `imports` comes after those that it needs itself. */
export interface SchemaSet {
  format: RegistryFormat;
  text: string;
  imports: { name: string; text: string }[];
}

/** Reads what follows the schema's id. It throws where the bytes do not fit the schema. */
export type PayloadReader = (payload: Buffer) => Tree;
