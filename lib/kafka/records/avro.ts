import avro, { type Schema, type Type } from "avsc";
import { withLogicalType } from "./logical-types";
import { bytesOf, numberOf, Scalar, type PayloadReader, type SchemaSet, type Tree } from "./tree";

type Options = NonNullable<Parameters<typeof avro.Type.forSchema>[1]>;
type Attributes = Record<string, unknown>;

/** avsc's cursor, and its types' way of reading from one. Neither is in its declarations. */
interface Tap {
  buf: Buffer;
  pos: number;
  readLong: () => number;
  readString: () => string;
}
interface Reads {
  _read: (tap: Tap) => unknown;
}

const readsOf = (type: unknown): Reads => type as Reads;

const exactLong = (): Type =>
  avro.types.LongType.__with({
    fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
    toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
    fromJSON: BigInt,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === "bigint",
    compare: (a: bigint, b: bigint) => Number(a > b) - Number(a < b),
  });

/** avsc believes a block's count, so a few damaged bytes would have it make billions of items. */
function inBlocks<T>(readItem: (tap: Tap) => T): (tap: Tap) => T[] {
  return (tap) => {
    const items: T[] = [];
    for (let count = tap.readLong(); count !== 0; count = tap.readLong()) {
      // A negative count is followed by the block's size.
      if (count < 0) tap.readLong();
      if (!(Math.abs(count) <= tap.buf.length - tap.pos)) throw new RangeError("A block is longer than the record.");
      for (let left = Math.abs(count); left > 0; left--) items.push(readItem(tap));
      if (items.length > tap.buf.length) throw new RangeError("A list is longer than the record.");
    }
    return items;
  };
}

function bounded(type: Type): Type {
  // avsc freezes its types, so the reader goes on an heir.
  const reading = (value: Reads["_read"]): Type => Object.create(type, { _read: { value } }) as Type;
  if (type instanceof avro.types.ArrayType) return reading(inBlocks((tap) => readsOf(type.itemsType)._read(tap)));
  if (!(type instanceof avro.types.MapType)) return type;
  return reading(inBlocks((tap) => [tap.readString(), readsOf(type.valuesType)._read(tap)]));
}

/** A default plays no part in reading with the writer's own schema, and avsc refuses some that Java lets through. */
function parseSchema(text: string): Schema {
  return JSON.parse(text, (key, value: unknown) => (key === "default" ? undefined : value)) as Schema;
}

function logicalTypeOf(schema: Attributes): { name: string; scale: number } | null {
  const name = schema.logicalType ?? schema["connect.name"];
  const scale = schema.scale ?? (schema["connect.parameters"] as Attributes | undefined)?.scale ?? 0;
  return typeof name === "string" ? { name, scale: Number(scale) } : null;
}

export function avroReader({ text, imports }: SchemaSet): PayloadReader {
  const logicalTypes = new Map<Type, ReturnType<typeof logicalTypeOf>>();
  const entered = new Set<unknown>();
  const options: Options = {
    registry: { long: exactLong() },
    wrapUnions: true,
    typeHook: (schema, within) => {
      if (typeof schema !== "object" || Array.isArray(schema) || entered.has(schema)) return undefined;
      entered.add(schema);
      const attributes = schema as unknown as Attributes;
      const type = attributes.type === "long" ? exactLong() : bounded(avro.Type.forSchema(schema, within));
      logicalTypes.set(type, logicalTypeOf(attributes));
      return type;
    },
  };
  for (const other of imports) avro.Type.forSchema(parseSchema(other.text), options);
  const root = avro.Type.forSchema(parseSchema(text), options);

  const plain = (value: unknown, type: Type): Tree => {
    if (value === null || typeof value === "boolean") return value;
    if (typeof value === "number" || typeof value === "bigint") return numberOf(value);
    if (Buffer.isBuffer(value)) return bytesOf(value);
    if (typeof value === "string") {
      return type instanceof avro.types.EnumType ? new Scalar("enum", value) : value;
    }
    if (type instanceof avro.types.WrappedUnionType) {
      const [name, inner] = Object.entries(value as Attributes)[0] ?? [];
      const branch = type.types.find(({ branchName }) => branchName === name);
      if (branch) return convert(inner, branch);
    } else if (type instanceof avro.types.RecordType) {
      const fields = value as Attributes;
      return Object.fromEntries(type.fields.map((field) => [field.name, convert(fields[field.name], field.type)]));
    } else if (type instanceof avro.types.ArrayType) {
      return (value as unknown[]).map((item) => convert(item, type.itemsType));
    } else if (type instanceof avro.types.MapType) {
      const entries = value as [string, unknown][];
      return Object.fromEntries(entries.map(([key, item]) => [key, convert(item, type.valuesType as Type)]));
    }
    throw new TypeError("A value is not of its type.");
  };
  const convert = (value: unknown, type: Type): Tree => {
    const logical = logicalTypes.get(type);
    return withLogicalType(plain(value, type), logical?.name, logical?.scale);
  };
  // Confluent's serializer writes a value whose schema is just "bytes" with no length in front.
  if (root.typeName === "bytes") return (payload) => convert(payload, root);
  return (payload) => convert(root.fromBuffer(payload), root);
}
