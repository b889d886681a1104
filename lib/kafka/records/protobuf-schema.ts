import protobuf, { type NamespaceBase, type Type } from "protobufjs";
import descriptor from "protobufjs/google/protobuf/descriptor.json";
import type { SchemaSet } from "./tree";

const file = (name: string, body: string): string => `syntax = "proto3"; package ${name}; ${body}`;

/** A registry knows these files by itself, so a schema imports them with no reference. protobufjs has google/protobuf's. */
const BUILT_IN = new Map([
  [
    "confluent/type/decimal.proto",
    file("confluent.type", "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"),
  ],
  ["google/type/date.proto", file("google.type", "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }")],
  [
    "google/type/timeofday.proto",
    file(
      "google.type",
      "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }",
    ),
  ],
  [
    "google/type/money.proto",
    file("google.type", "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"),
  ],
  ["google/type/latlng.proto", file("google.type", "message LatLng { double latitude = 1; double longitude = 2; }")],
  ["google/type/decimal.proto", file("google.type", "message Decimal { string value = 1; }")],
]);

const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\/\/.*|\/\*[^]*?\*\/|\S/g;

/** protobufjs cannot parse a list of messages in an option, which Confluent's converter writes. No such option bears on reading. */
function withoutNestedOptions(source: string): string {
  let [kept, position, depth, previous] = ["", 0, 0, ""];
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (token === "{" && (depth > 0 || previous === "=")) {
      if (depth++ === 0) kept += `${source.slice(position, index)}0`;
    } else if (token === "}" && depth > 0 && --depth === 0) position = index + 1;
    if (!token.startsWith("/")) previous = token;
  }
  return depth > 0 ? source : kept + source.slice(position);
}

export const messagesIn = (namespace: NamespaceBase): Type[] =>
  namespace.nestedArray.filter((nested) => nested instanceof protobuf.Type);

/** The messages at the top of a schema's own file, in their order. */
export function parseMessages({ text, imports }: SchemaSet): Type[] {
  const root = new protobuf.Root();
  const given = new Map(imports.map((other) => [other.name, other.text]));
  const parse = (source: string): { name: string | undefined; needs: string[] } => {
    const parsed = protobuf.parse(withoutNestedOptions(source), root, { keepCase: true });
    return { name: parsed.package, needs: [...(parsed.imports ?? []), ...(parsed.weakImports ?? [])] };
  };
  const main = parse(text);
  // Before the imports, which may add messages to the same package.
  const messages = messagesIn(main.name === undefined ? root : root.define(main.name));

  const needed = new Set(main.needs);
  for (const name of needed) {
    const known = name === "google/protobuf/descriptor.proto" ? descriptor : protobuf.common.get(name);
    // A file that is not to be had often holds only options. If a field needs it, resolving fails and names the type.
    const source = given.get(name) ?? (known ? undefined : BUILT_IN.get(name));
    if (source !== undefined) for (const next of parse(source).needs) needed.add(next);
    else if (known?.nested) root.addJSON(known.nested);
  }
  root.resolveAll();
  return messages;
}
