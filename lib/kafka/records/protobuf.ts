import protobuf, { type Field, type FieldBase, type Reader, type Type } from "protobufjs";
import { dateOf, instantOf, withLogicalType } from "./logical-types";
import { messagesIn, parseMessages } from "./protobuf-schema";
import {
  bytesOf,
  fieldOf,
  numberOf,
  Scalar,
  textOf,
  type Fields,
  type PayloadReader,
  type SchemaSet,
  type Tree,
} from "./tree";

type Message = Record<string, unknown>;

const DEEPEST_MESSAGE = 100;
const [VARINT, DELIMITED, GROUP] = [0, 2, 3];
const WIRE_TYPES: Partial<Record<string, number>> = protobuf.types.basic;

function wireTypesOf(field: Field): number[] {
  if (field.map) return [DELIMITED];
  if (field.resolvedType instanceof protobuf.Type) return [DELIMITED, GROUP];
  const own = field.resolvedType ? VARINT : (WIRE_TYPES[field.type] ?? DELIMITED);
  return field.repeated ? [own, DELIMITED] : [own];
}

/** protobufjs reads a field as its schema's type whatever the wire says, and cuts short a string that overruns. */
function checkWire(bytes: Uint8Array, type: Type): void {
  const reader: Reader = protobuf.Reader.create(bytes);
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    const [id, wireType] = [tag >>> 3, tag & 7];
    const field = type.fieldsById[id];
    if (id === 0 || (field && !wireTypesOf(field).includes(wireType))) throw new TypeError("A field has another type.");
    const nested = wireType === DELIMITED && !field?.map ? field?.resolvedType : null;
    if (nested instanceof protobuf.Type) checkWire(reader.bytes(), nested);
    else reader.skipType(wireType);
  }
}

/** A 64-bit number comes as its two halves, and as a map's key as eight characters. */
function integerOf(value: unknown, type: string): bigint {
  if (typeof value === "number") return BigInt(value);
  const { lo, hi } =
    typeof value === "string" ? protobuf.util.LongBits.fromHash(value) : protobuf.util.LongBits.from(value as number);
  const bits = (BigInt(hi >>> 0) << 32n) | BigInt(lo >>> 0);
  return type === "uint64" || type === "fixed64" ? bits : BigInt.asIntN(64, bits);
}

function valueOf(value: unknown, { resolvedType, type }: FieldBase): Tree {
  if (resolvedType instanceof protobuf.Type) return value ? messageOf(value as Message, resolvedType) : null;
  if (resolvedType) {
    const name = resolvedType.valuesById[value as number];
    return name === undefined ? numberOf(value as number) : new Scalar("enum", name, String(value));
  }
  if (type === "bytes") return bytesOf(value as Uint8Array);
  if (type.endsWith("64")) return numberOf(integerOf(value, type));
  return typeof value === "number" ? numberOf(value) : (value as string | boolean);
}

function fieldIn(message: Message, field: Field): Tree {
  const value = message[field.name];
  if (field instanceof protobuf.MapField) {
    const keyOf = (key: string): string => (field.keyType.endsWith("64") ? String(integerOf(key, field.keyType)) : key);
    return Object.fromEntries(
      Object.entries(value as Message).map(([key, item]) => [keyOf(key), valueOf(item, field)]),
    );
  }
  if (field.repeated) {
    const items = (value as unknown[]).map((item) => valueOf(item, field));
    // A registry may spell a map out as the list of entries that it is on the wire.
    if (!field.resolvedType?.options?.map_entry) return items;
    return Object.fromEntries(
      items.map((item) => [textOf(fieldOf(item, "key")) ?? "", fieldOf(item, "value") ?? null]),
    );
  }
  // In proto3 a zero is not sent, so a field that is absent is zero, unless it is one that can be unset.
  const isUnset = !Object.hasOwn(message, field.name) && field.hasPresence;
  return isUnset ? null : valueOf(value, field);
}

/** The well-known types, as the values that they stand for. */
function unwrapped(fields: Fields, name: string): Tree {
  const count = (field: string): bigint => BigInt(textOf(fieldOf(fields, field)) ?? 0);
  if (name === "google.protobuf.Timestamp") {
    const nanos = count("seconds") * 1_000_000_000n + count("nanos");
    // Connect keeps milliseconds.
    return instantOf(nanos, 9, nanos / 1_000_000n);
  }
  if (name === "google.type.Date") {
    const ms = Date.UTC(Number(count("year")), Number(count("month")) - 1, Number(count("day")));
    const isWhole = count("year") >= 100n && count("month") > 0n && count("day") > 0n && Number.isFinite(ms);
    return isWhole ? dateOf(BigInt(ms / 86_400_000)) : fields;
  }
  if (name === "google.protobuf.Value") {
    return Object.values(fields).find((held) => held !== null && textOf(held) !== "NULL_VALUE") ?? null;
  }
  if (/^google\.protobuf\.(\w+Value|Struct)$/.test(name)) return Object.values(fields)[0] ?? null;
  return withLogicalType(fields, name);
}

function messageOf(message: Message, type: Type): Tree {
  const fields = Object.fromEntries(type.fieldsArray.map((field) => [field.name, fieldIn(message, field)]));
  return unwrapped(fields, type.fullName.slice(1));
}

/**
 * Which message of a file a payload is: its place among the file's messages, then among that one's, and so on. They
 * are zigzag varints after their count, and a count of 0 stands for the file's first message.
 */
export function messageIndexesOf(payload: Buffer): { indexes: number[]; message: Buffer } {
  const reader = protobuf.Reader.create(payload);
  const count = reader.sint32();
  if (count < 0 || count > DEEPEST_MESSAGE) throw new RangeError("No message lies that deep.");
  const indexes = count === 0 ? [0] : Array.from({ length: count }, () => reader.sint32());
  if (indexes.some((index) => index < 0)) throw new RangeError("An index is negative.");
  return { indexes, message: payload.subarray(reader.pos) };
}

export function protobufReader(schemas: SchemaSet): PayloadReader {
  const messages = parseMessages(schemas);
  return (payload) => {
    const { indexes, message } = messageIndexesOf(payload);
    let type: Type | undefined;
    for (const [depth, index] of indexes.entries()) type = (depth === 0 ? messages : type && messagesIn(type))?.[index];
    if (!type) throw new RangeError("The schema has no such message.");
    checkWire(message, type);
    return messageOf(type.decode(message) as unknown as Message, type);
  };
}
