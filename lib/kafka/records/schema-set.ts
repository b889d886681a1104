import type { RegistryFormat } from "@/lib/model/record-format";
import type { Tree } from "./tree";

/** A schema with all that it refers to. Each of `imports` comes after those that it needs itself. */
export interface SchemaSet {
  format: RegistryFormat;
  text: string;
  imports: { name: string; text: string }[];
}

/** Reads what follows the schema's id. It throws where the bytes do not fit the schema. */
export type PayloadReader = (payload: Buffer) => Tree;
