import { parseJson, typed, type JsonTypes } from "./json";
import { fieldOf, isFields, textOf, type PayloadReader, type SchemaSet, type Tree } from "./tree";

const MOST_INDIRECTIONS = 16;

/** A part of a schema, and the document that its `#/…` references are within. */
interface Place {
  node: Tree;
  document: Tree;
}

/** JSON says what it holds by itself. The schema adds only the logical types that Connect's converter put in its titles. */
export function jsonSchemaReader({ text, imports }: SchemaSet): PayloadReader {
  const root = parseJson(Buffer.from(text));
  if (root === undefined) throw new Error("It is not JSON.");
  const documents = new Map(imports.map((other) => [other.name, parseJson(Buffer.from(other.text))]));

  const referred = (reference: string, from: Tree): Place | undefined => {
    const [name = "", pointer = ""] = reference.split("#");
    const document = name === "" ? from : documents.get(name);
    const node = pointer.split("/").slice(1).reduce<Tree | undefined>(fieldOf, document);
    return node === undefined || document === undefined ? undefined : { node, document };
  };
  /** Through references, and through the choice between null and one type, which is how a field is made optional. */
  const settled = (node: Tree | undefined, document: Tree, hops = 0): Place | undefined => {
    if (!isFields(node) || hops > MOST_INDIRECTIONS) return undefined;
    const reference = fieldOf(node, "$ref");
    if (typeof reference === "string") {
      const target = referred(reference, document);
      return target && settled(target.node, target.document, hops + 1);
    }
    const choices = fieldOf(node, "oneOf") ?? fieldOf(node, "anyOf");
    const some = Array.isArray(choices) ? choices.filter((choice) => fieldOf(choice, "type") !== "null") : [];
    return some.length === 1 ? settled(some[0], document, hops + 1) : { node, document };
  };
  const types: JsonTypes<Place> = {
    below: ({ node, document }, name) =>
      settled(name === null ? fieldOf(node, "items") : fieldOf(fieldOf(node, "properties"), name), document),
    logical: ({ node }) => ({
      name: textOf(fieldOf(node, "title")) ?? undefined,
      scale: Number(textOf(fieldOf(fieldOf(node, "connect.parameters"), "scale"))),
      isBytes: fieldOf(node, "connect.type") === "bytes",
    }),
  };
  return (payload) => {
    const value = parseJson(payload, true);
    if (value === undefined) throw new Error("The payload is not JSON.");
    return typed(value, settled(root, root), types);
  };
}
