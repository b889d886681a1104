import { isUtf8 } from "node:buffer";
import type { Recorder } from "@/lib/core/evidence/recorder";
import type { ConnectorSettings } from "@/lib/model/facts/connector";
import { notTooDeep } from "@/lib/model/nesting";
import {
  DEFAULT_ENCODING,
  FORMAT_NAMES,
  REGISTRY_FORMATS,
  type Encoding,
  type RecordFormat,
  type Undecodable,
} from "@/lib/model/record-format";
import { SchemaCatalog, type SchemaSource } from "./catalog";
import { frameOf, type Frame } from "./framing";
import { Glance } from "./glance";
import { decodeJson, parseJson } from "./json";
import { RegistrySource } from "./registry";
import { isFields, numberOf, type Tree } from "./tree";

export type Side = "key" | "value";

export interface RawRecord {
  key: Buffer | null;
  value: Buffer | null;
  headers?: ReadonlyMap<string, Buffer | null>;
}

/** Text that is not JSON is decoded too: it is a `string`, and has no fields. */
export type Decoded =
  { ok: true; format: RecordFormat; value: Tree; schemaId?: Frame["schemaId"] } | { ok: false; problem: Undecodable };

export const SCHEMA_HEADERS: Record<Side, string> = { key: "__key_schema_id", value: "__value_schema_id" };

const FORMAT_KEYS: Record<Side, string> = { key: "`kafka.keyFormat`", value: "`kafka.format`" };
// A binary key of any other kind can start as a frame does, each with another id.
const MOST_KEY_MISSES = 10;

/** Whether these bytes could be shown as they are. */
export function isText(bytes: Buffer): boolean {
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte < 0x20 && byte !== 0x09 && byte !== 0x0a && byte !== 0x0d) return false;
  }
  return isUtf8(bytes);
}

/** Turns the keys and values of one topic into fields. Call `prepare` on records before decoding them. */
export class RecordDecoder {
  readonly #catalog: SchemaCatalog | null;
  /** A million records with one fault share one description of it. */
  readonly #problems = new Map<string, Decoded>();
  #keyMisses = 0;

  constructor(
    private readonly formats: Pick<Encoding, Side> = DEFAULT_ENCODING,
    registry: SchemaSource | null = null,
  ) {
    this.#catalog = registry && new SchemaCatalog(registry);
  }

  /** Fetches the schemas that these records name. What cannot be had is reported by `decode`. */
  readonly prepare = async (records: readonly RawRecord[]): Promise<void> => {
    if (!this.#catalog) return;
    for (const side of ["value", "key"] as const) {
      for (const record of records) {
        const id = this.#frameOf(record, side)?.schemaId;
        if (id === undefined || this.#catalog.get(id) || this.#hasGivenUpOn(side)) continue;
        await this.#catalog.load(id);
        if (side === "key" && !this.#catalog.get(id)?.ok) this.#keyMisses++;
      }
    }
  };

  /** Whether its bytes are not for a person to read, or to edit. */
  isBinary(record: RawRecord, side: Side): boolean {
    const bytes = record[side];
    if (bytes === null) return false;
    return this.formats[side] === "integer" || this.#frameOf(record, side) !== null || !isText(bytes);
  }

  /** Parts joined by a control character are still text. A small binary integer starts with a zero. */
  hasTextKey(record: RawRecord): boolean {
    const { key } = record;
    if (key === null || key[0] === 0 || this.formats.key === "integer") return false;
    return this.#frameOf(record, "key") === null && isUtf8(key);
  }

  /** Whether the value is to be read as JSON if it looks like it. */
  mayBeJson({ headers }: RawRecord): boolean {
    return (this.formats.value === "auto" || this.formats.value === "json") && !headers?.has(SCHEMA_HEADERS.value);
  }

  /** Null unless the value is a plain JSON object, which can be read without being decoded whole. */
  glance(record: RawRecord): Glance | null {
    return record.value && this.mayBeJson(record) ? Glance.of(record.value) : null;
  }

  /** Null where the record has no key, or is a tombstone. */
  decode(record: RawRecord, side: Side): Decoded | null {
    const bytes = record[side];
    if (bytes === null) return null;
    const expected = this.formats[side];
    if (expected === "integer") return this.#integer(bytes);
    if (expected === "string") {
      if (isUtf8(bytes)) return { ok: true, format: "string", value: bytes.toString("utf8") };
      return this.#problem("format", "The key is not text in UTF-8.", "Check `kafka.keyFormat`.");
    }
    const frame = this.#frameOf(record, side);
    if (frame) return this.#framed(frame, side);

    const framedAs = REGISTRY_FORMATS.find((format) => format === expected);
    if (framedAs) {
      return this.#problem(
        "damaged",
        `The ${side} does not start with a schema's id, as ${FORMAT_NAMES[framedAs]} from a Schema Registry does.`,
        `Find the producer that writes another format. If the topic is meant to hold several, remove ${FORMAT_KEYS[side]}.`,
      );
    }
    const json = decodeJson(bytes);
    if (json) return { ok: true, ...json };
    if (isText(bytes)) return { ok: true, format: "string", value: bytes.toString("utf8") };
    return this.#problem(
      "format",
      `The ${side} is binary, and does not start with a schema's id as Confluent's wire format does.`,
      side === "key"
        ? "For a key from IntegerSerializer or LongSerializer set `kafka.keyFormat: integer`. Otherwise identify the records by a field of the value."
        : "Rowtrace reads JSON, and Avro, Protobuf or JSON Schema in Confluent's wire format. For any other, identify the records by their key.",
    );
  }

  #hasGivenUpOn(side: Side): boolean {
    return side === "key" && this.#keyMisses >= MOST_KEY_MISSES;
  }

  #frameOf(record: RawRecord, side: Side): Frame | null {
    const [bytes, expected] = [record[side], this.formats[side]];
    if (bytes === null || expected === "string" || expected === "integer") return null;
    return frameOf(bytes, record.headers?.get(SCHEMA_HEADERS[side]));
  }

  #integer(bytes: Buffer): Decoded {
    if (bytes.length === 2 || bytes.length === 4 || bytes.length === 8) {
      const value = numberOf(bytes.length === 8 ? bytes.readBigInt64BE() : bytes.readIntBE(0, bytes.length));
      return { ok: true, format: "integer", value };
    }
    return this.#problem("format", "The key is not an integer of 2, 4 or 8 bytes.", "Check `kafka.keyFormat`.");
  }

  #framed({ schemaId, payload }: Frame, side: Side): Decoded {
    const schema = this.#catalog?.get(schemaId);
    const expected = this.formats[side];
    if (!schema?.ok) {
      // No Avro or Protobuf payload is also a JSON object, so this needs no schema to be sure.
      const mayBeJson = (expected === "auto" || expected === "json-schema") && payload[0] === 0x7b;
      const value = mayBeJson ? parseJson(payload, true) : undefined;
      if (isFields(value)) return { ok: true, format: "json-schema", value, schemaId };
      if (schema) return schema;
      if (this.#hasGivenUpOn(side)) {
        return this.#problem(
          "format",
          `The registry gave no schema for ${MOST_KEY_MISSES} of the ids that the keys start with, so no more were asked for.`,
          "If the keys are not from a registry, set `kafka.keyFormat`, or identify the records by a field of the value.",
        );
      }
      if (this.#catalog) throw new Error("The record was decoded before its schema was asked for.");
      return this.#problem(
        "no-registry",
        `The ${side} is in a Schema Registry's format, and the pipeline names no registry.`,
        "Add a connection of the kind `schema-registry`, and name it in `kafka.registry`.",
      );
    }
    const { format, read, evidence } = schema;
    if (expected !== "auto" && expected !== format) {
      return this.#problem(
        "format",
        `Schema ${schemaId} is ${FORMAT_NAMES[format]}, and ${FORMAT_KEYS[side]} says ${FORMAT_NAMES[expected]}.`,
        `Correct or remove ${FORMAT_KEYS[side]}, and check that \`kafka.registry\` names the registry that the producer uses.`,
        evidence,
      );
    }
    try {
      return { ok: true, format, value: notTooDeep(read(payload), payload.length), schemaId };
    } catch {
      // The library's own message could quote the record.
      return this.#problem(
        "damaged",
        `The ${side}'s bytes do not fit schema ${schemaId} (${FORMAT_NAMES[format]}).`,
        "If every record fails, check that `kafka.registry` names the registry that the producer uses: in another, the same id is another schema. If few do, they are damaged, and have to come from upstream again.",
        evidence,
      );
    }
  }

  #problem(kind: Undecodable["kind"], reason: string, remedy: string, evidence: string[] = []): Decoded {
    const known = this.#problems.get(reason) ?? { ok: false, problem: { kind, reason, remedy, evidence } };
    this.#problems.set(reason, known);
    return known;
  }
}

/** The registry's address comes from Rowtrace's config alone. The one in the connector's converter is never called. */
export function decoderFor(
  { registry, value, key }: Encoding = DEFAULT_ENCODING,
  recorder: Recorder,
  connector: Pick<ConnectorSettings, "integerKeys"> | null = null,
): RecordDecoder {
  const formats = { value, key: key === "auto" && connector?.integerKeys ? "integer" : key } as const;
  return new RecordDecoder(formats, registry && new RegistrySource(registry, recorder));
}
