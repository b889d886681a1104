import type { DebeziumHandling } from "@/lib/model/facts/connector";
import type { FieldMapping } from "@/lib/model/pipeline";
import type { Undecodable } from "@/lib/model/record-format";
import { changeEventOf, rowOf, stateOf, type ChangeEvent } from "./debezium";
import { isText, RecordDecoder, type Decoded, type RawRecord, type Side } from "./decoder";
import { BRACE, QUOTE, type Glance } from "./glance";
import { fieldOf, isFields, type Tree } from "./tree";

const WITHOUT_REGISTRY = new RecordDecoder();

/** A name that itself holds a dot wins over the nested reading of it. A number picks an item of a list. */
export function valueAt(root: Tree | undefined, path: string): Tree | undefined {
  const step = (name: string): Tree | undefined =>
    Array.isArray(root) && /^\d+$/.test(name) ? root[Number(name)] : fieldOf(root, name);
  const whole = step(path);
  if (whole !== undefined) return whole;
  const dot = path.indexOf(".");
  return dot > 0 ? valueAt(step(path.slice(0, dot)), path.slice(dot + 1)) : undefined;
}

/** One record as the sink gets it. Its key and its value are each decoded once, and only if something asks. */
export class RecordReading {
  #key: Decoded | null | undefined;
  #value: Decoded | null | undefined;
  #event: ChangeEvent | null | undefined;
  #row: Tree | undefined;
  #glance: Glance | null | undefined;

  constructor(
    readonly record: RawRecord,
    private readonly decoder: RecordDecoder = WITHOUT_REGISTRY,
    private readonly debezium: DebeziumHandling | null = null,
  ) {}

  decoded(side: Side): Decoded | null {
    if (side === "key") return (this.#key ??= this.decoder.decode(this.record, side));
    return (this.#value ??= this.decoder.decode(this.record, side));
  }

  isBinary(side: Side): boolean {
    return this.decoder.isBinary(this.record, side);
  }

  /** Null unless the value is a plain JSON object: in no envelope, and no change to a row. */
  get glance(): Glance | null {
    if (this.#glance === undefined) this.#glance = this.decoder.glance(this.record);
    return this.#glance;
  }

  /** Null unless the value is Debezium's envelope. */
  get event(): ChangeEvent | null {
    if (this.#event !== undefined) return this.#event;
    const value = this.decoded("value");
    return (this.#event = value?.ok ? changeEventOf(value.value) : null);
  }

  /** Whether the connector takes the row out of this envelope. It knows one by its schema, and passes others on whole. */
  get isUnwrapped(): boolean {
    if (this.debezium === null || this.event === null) return false;
    const value = this.decoded("value");
    return value?.ok === true && value.format !== "json";
  }

  /** What the sink is given to insert. Null for a tombstone, a value that cannot be read, or an event that makes no row. */
  get row(): Tree {
    if (this.#row !== undefined) return this.#row;
    const value = this.decoded("value");
    if (!value?.ok) return null;
    const { event, debezium } = this;
    return (this.#row = event && debezium && this.isUnwrapped ? rowOf(event, debezium) : value.value);
  }

  /** What a mapping names. Undefined where it is not there, or cannot be read. */
  at({ from, field }: Pick<FieldMapping, "from" | "field">): Tree | undefined {
    if (field === null) return this.#wholeKey();
    const seen = from === "value" && this.#value === undefined ? this.glance?.textAt(field) : null;
    if (typeof seen === "string") return seen;
    const decoded = this.decoded(from);
    if (!decoded?.ok) return undefined;
    const event = from === "value" ? this.event : null;
    if (!event) return valueAt(decoded.value, field);
    // A view or a consumer may take the row out too, so a field of the row can be named with or without its `after`.
    const ofRow = field.replace(/^after\./, "");
    if (!this.isUnwrapped) return valueAt(event.envelope, field) ?? valueAt(stateOf(event), ofRow);
    const inRow = valueAt(this.row ?? stateOf(event), ofRow);
    return inRow === undefined ? valueAt(event.envelope, field) : inRow;
  }

  /** Why `at` cannot say what a mapping names. Null where it can, if only to say that the field is not there. */
  problemAt(mapping: Pick<FieldMapping, "from" | "field">): Undecodable | null {
    if (mapping.field === null && this.#wholeKey() !== undefined) return null;
    const decoded = this.decoded(mapping.from);
    return decoded?.ok === false ? decoded.problem : null;
  }

  /** A key is bare text under StringConverter, a quoted string under JsonConverter, and a struct of one field from Debezium. */
  #wholeKey(): Tree | undefined {
    const { key } = this.record;
    if (key === null) return undefined;
    const mayBeJson = (key[0] === QUOTE || key[0] === BRACE) && isText(key);
    if (!mayBeJson && this.decoder.hasTextKey(this.record)) return key.toString("utf8");
    const decoded = this.decoded("key");
    if (!decoded?.ok) return undefined;
    const { format, value } = decoded;
    if (!isFields(value)) return value;
    if (format === "json") return key.toString("utf8");
    const [only, ...others] = Object.values(value);
    return others.length === 0 ? only : value;
  }
}
