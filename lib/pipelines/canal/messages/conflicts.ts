import { z } from "zod";
import type { IndexField, IndexShape, MappingConflict } from "@/lib/model/facts/search-index";
import type { IndexTarget } from "@/lib/model/search-index";
import { DATE, NUMBER } from "./comparison";
import type { FlatRow } from "./flat-message";
import { fieldNamesFor, isIgnored, isObject, parseExactly } from "./json";

const INTEGER_BITS = new Map([
  ["byte", 8n],
  ["short", 16n],
  ["integer", 32n],
  ["long", 64n],
]);
const LONGEST_TERM_BYTES = 32_766;
const MOST_WITNESSES = 20;
const address = z.union([z.ipv4(), z.ipv6()]);

const holdsObjects = ({ type }: IndexField): boolean => type === "object" || type === "nested";

/** Whether the field could take the column's text, after the conversions that the adapter can be set to make. */
export function fits(text: string, field: IndexField): boolean {
  const { type, lenient, format } = field;
  if (lenient) return true;
  if (holdsObjects(field)) return [parseExactly(text)].flat().every((item) => item === null || isObject(item));
  const bits = INTEGER_BITS.get(type);
  if (bits !== undefined) {
    const whole = /^([+-]?\d{1,30})(\.\d+)?$/.exec(text)?.[1];
    return whole !== undefined && BigInt.asIntN(Number(bits), BigInt(whole)) === BigInt(whole);
  }
  if (/^(double|(half_|scaled_)?float)$/.test(type)) return NUMBER.test(text);
  if (type === "date") return format !== null || NUMBER.test(text) || DATE.test(text);
  if (type === "ip") return address.safeParse(text).success;
  return type !== "keyword" || Buffer.byteLength(text) <= LONGEST_TERM_BYTES;
}

interface Watch {
  about: Pick<MappingConflict, "column" | "field" | "type">;
  field: IndexField;
  conflicts: Map<MappingConflict["kind"], MappingConflict>;
  witnesses: string[];
}

/** Holds each row that is read against the mapping, and keeps one conflict of each kind for each column. */
export class ConflictFinder {
  readonly #watches = new Map<string, Watch | null>();

  constructor(
    private readonly shape: Pick<IndexShape, "fields">,
    private readonly target: IndexTarget,
  ) {}

  see({ operation, data, old }: FlatRow, place: Omit<NonNullable<MappingConflict["first"]>, "value">): void {
    if (operation === "delete") return;
    for (const [column, value] of data) {
      const watch = this.#watch(column);
      // An update sends only what it changed.
      if (!watch || value === null || (operation === "update" && !old.has(column))) continue;
      const kind = !fits(value, watch.field) ? "misfit" : holdsObjects(watch.field) ? "json-text" : null;
      if (kind === null) continue;
      const { about, conflicts, witnesses } = watch;
      const conflict = conflicts.get(kind) ?? { ...about, kind, rows: 0, first: { ...place, value } };
      conflict.rows++;
      conflicts.set(kind, conflict);
      if (kind === "json-text" && place.id !== null && witnesses.push(place.id) > MOST_WITNESSES) witnesses.shift();
    }
  }

  /** The documents that can show whether the adapter parses JSON text, and the fields to look at. */
  get witnesses(): { ids: string[]; fields: string[] } {
    const watches = [...this.#watches.values()].flatMap((watch) => (watch?.witnesses.length ? [watch] : []));
    return { ids: watches.flatMap(({ witnesses }) => witnesses), fields: watches.map(({ about }) => about.field) };
  }

  conflicts(heldBy: (id: string, field: string) => unknown): MappingConflict[] {
    return [...this.#watches.values()].flatMap((watch): MappingConflict[] => {
      if (!watch) return [];
      const { about, field, conflicts, witnesses } = watch;
      const parsed = witnesses.some((id) => [heldBy(id, about.field)].flat().some(isObject));
      const found = [...conflicts.values()].filter(({ kind }) => kind === "misfit" || !parsed);
      if (found.length > 0) return found;
      return holdsObjects(field) ? [{ ...about, kind: "object", rows: 0, first: null }] : [];
    });
  }

  #watch(column: string): Watch | null {
    if (!this.#watches.has(column)) {
      const name = fieldNamesFor(column, this.target).find((candidate) => this.shape.fields.has(candidate)) ?? "";
      const field = this.shape.fields.get(name);
      const watched = field && !field.lenient && !isIgnored(column, this.target);
      const about = { column, field: name, type: field?.type ?? "" };
      this.#watches.set(column, watched ? { about, field, conflicts: new Map(), witnesses: [] } : null);
    }
    return this.#watches.get(column) ?? null;
  }
}
