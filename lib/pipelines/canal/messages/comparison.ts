import { splitNumber } from "lossless-json";
import { eventTimeMs } from "@/lib/kafka/identity/event-time";
import type { Sighting, TopicRecord } from "@/lib/model/facts/records";
import type { IndexShape } from "@/lib/model/facts/search-index";
import { distinct } from "@/lib/model/grouping";
import type { IndexTarget } from "@/lib/model/search-index";
import type { Columns } from "./flat-message";
import { fieldNamesFor, isIgnored, isNumber, isObject, parseExactly, valueAt } from "./json";

export const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d{1,4})?$/i;
export const DATE = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?$/;
const TRUTHS = new Map([
  ["1", true],
  ["true", true],
  ["0", false],
  ["false", false],
]);

function sameNumber(a: string, b: string): boolean {
  if (!NUMBER.test(a) || !NUMBER.test(b)) return false;
  const [x, y] = [splitNumber(a), splitNumber(b)];
  return x.digits === y.digits && (x.digits === "0" || (x.sign === y.sign && x.exponent === y.exponent));
}

const ownValue = (object: Record<string, unknown>, key: string): unknown =>
  Object.hasOwn(object, key) ? object[key] : null;

/** With `merged`, an object may have more keys than expected, since a partial update never takes one away. */
function sameJson(expected: unknown, held: unknown, merged: boolean): boolean {
  if (isNumber(expected)) return isNumber(held) && sameNumber(expected.value, held.value);
  if (Array.isArray(expected)) {
    return (
      Array.isArray(held) &&
      held.length === expected.length &&
      expected.every((item, index) => sameJson(item, held[index], false))
    );
  }
  if (!isObject(expected) || !isObject(held)) return expected === held;
  const keys = Object.keys(merged ? expected : { ...expected, ...held });
  return keys.every((key) => sameJson(ownValue(expected, key), ownValue(held, key), merged));
}

function isExactly(text: string | null, held: unknown): boolean {
  if (text === null || held === null || typeof held === "string") return text === held;
  if (typeof held === "boolean") return TRUTHS.get(text.toLowerCase()) === held;
  return isNumber(held) ? sameNumber(text, held.value) : sameJson(parseExactly(text), held, false);
}

/** The adapter writes the column's own wall clock with its zone's offset. Other writers convert it. */
function sameTime(text: string, held: string, zone: string): boolean {
  const wallOf = (time: string): number | null =>
    eventTimeMs(time.replace(/(?<=:\d\d(\.\d+)?)(Z|[+-][\d:]+)$/, ""), "UTC");
  const wall = wallOf(text);
  return wall !== null && (wall === wallOf(held) || eventTimeMs(text, zone) === eventTimeMs(held, zone));
}

function sameRounded(text: string, held: string, type: string | undefined): boolean {
  if (!NUMBER.test(text)) return false;
  if (type === "float" || type === "half_float") return Math.fround(Number(text)) === Math.fround(Number(held));
  if (type === "double") return Number(text) === Number(held);
  return /^(long|integer|short|byte)$/.test(type ?? "") && sameNumber(text.replace(/\.\d+$/, ""), held);
}

/** Whether the document's value is what one of the adapter's conversions makes of the text. */
function isConverted(text: string | null, held: unknown, type: string | undefined, zone: string): boolean {
  if (text === null) return false;
  if (held === null) return text.startsWith("0000-00-00") || (type === "object" && /^(null)?$/.test(text));
  if (typeof held === "boolean") return NUMBER.test(text) && held === (Number(text) !== 0);
  if (isNumber(held)) return DATE.test(text) ? sameTime(text, held.value, zone) : sameRounded(text, held.value, type);
  if (typeof held === "string") {
    if (DATE.test(text)) return sameTime(text, held, zone);
    if (type === "binary") return Buffer.from(text, "latin1").toString("base64") === held;
    return (
      sameNumber(text, held) || (/^[[{]/.test(text) && sameJson(parseExactly(text) ?? text, parseExactly(held), false))
    );
  }
  if (Array.isArray(held)) {
    const isFlat = !held.some((item) => isObject(item) || Array.isArray(item));
    return isFlat && [",", ";", "|"].some((separator) => held.map(String).join(separator) === text);
  }
  const point = type === "geo_point" && /^([^,]+),([^,]+)$/.exec(text);
  return sameJson(parseExactly(point ? `{"lat":${point[1] ?? ""},"lon":${point[2] ?? ""}}` : text), held, true);
}

export function holds(text: string | null, held: unknown, type: string | undefined, zone: string): boolean {
  return isExactly(text, held) || isConverted(text, held, type, zone);
}

/** Which side of a change a document's value is on. */
export function sightingOf(
  change: Omit<ColumnChange, "column">,
  held: unknown,
  type: string | undefined,
  zone: string,
): Sighting {
  if (isExactly(change.after, held)) return "new";
  const old = holds(change.before, held, type, zone);
  if (isConverted(change.after, held, type, zone)) return old ? "either" : "new";
  return old ? "old" : "other";
}

const FEWEST_COMPARED = 3;
const AGREEING_SHARE = 0.8;

export interface ColumnChange {
  column: string;
  before: string | null;
  after: string | null;
}

export interface Inserted {
  id: string;
  data: Columns;
  record: TopicRecord;
  /** Whether it is the only row of its id, so that nothing else accounts for a difference. */
  alone: boolean;
}

/** Holds rows against the sources of their documents. */
export class Comparison {
  readonly #fields = new Map<string, { name: string; seen: boolean } | null>();

  constructor(
    private readonly sources: ReadonlyMap<string, unknown>,
    private readonly shape: Pick<IndexShape, "fields" | "source">,
    private readonly target: Pick<IndexTarget, "fields" | "ignored">,
    private readonly zone: string,
  ) {}

  sighting(id: string, change: ColumnChange): Sighting {
    const field = this.#fieldOf(change.column);
    const source = this.sources.get(id);
    if (!field || source === undefined) return "unmatched";
    const held = valueAt(source, field.name);
    // A field that no document has may be one that the adapter does not write, or that `_source` leaves out.
    if (!field.seen) return change.after === null && this.shape.source === "whole" ? "new" : "unmatched";
    return sightingOf(change, held ?? null, this.shape.fields.get(field.name)?.type, this.zone);
  }

  /**
   * The values of a wrong id column can be other rows' ids by chance. Then the documents agree with the rows in no
   * column that tells rows apart.
   */
  areOfOtherRows(inserts: { id: string; data: Columns }[]): boolean {
    const found = inserts.filter(({ id }) => this.sources.has(id));
    const shares = distinct(found.flatMap(({ data }) => [...data.keys()])).flatMap((column) => {
      const field = this.#fieldOf(column);
      const texts = found.map(({ data }) => data.get(column) ?? null);
      if (!field?.seen || distinct(texts).length < FEWEST_COMPARED) return [];
      const type = this.shape.fields.get(field.name)?.type;
      const agreeing = found.filter(({ id }, index) =>
        holds(texts[index] ?? null, valueAt(this.sources.get(id), field.name) ?? null, type, this.zone),
      );
      return [agreeing.length / found.length];
    });
    return shares.length > 0 && shares.every((share) => share < AGREEING_SHARE);
  }

  /**
   * For each INSERT, the columns whose values its document does not have. A field may be computed, so one that is
   * lacking counts only if another document has its row's value, and one that differs only if half of the others do.
   */
  unshownIn(inserts: Inserted[]): Map<TopicRecord, string[]> {
    const counts = new Map<string, { agreeing: number; differing: number }>();
    const misses: { row: Inserted; column: string; lacking: boolean }[] = [];
    for (const row of inserts) {
      const source = this.sources.get(row.id);
      for (const [column, text] of source === undefined ? [] : row.data) {
        const field = this.#fieldOf(column);
        if (!field?.seen || isIgnored(column, this.target)) continue;
        const count = counts.get(column) ?? { agreeing: 0, differing: 0 };
        counts.set(column, count);
        const held = valueAt(source, field.name);
        if (holds(text, held ?? null, this.shape.fields.get(field.name)?.type, this.zone)) {
          if (text !== null) count.agreeing++;
        } else {
          misses.push({ row, column, lacking: held === undefined });
          if (row.alone && held !== undefined) count.differing++;
        }
      }
    }
    const unshown = new Map<TopicRecord, string[]>();
    for (const { row, column, lacking } of misses) {
      const { agreeing = 0, differing = 0 } = counts.get(column) ?? {};
      if (agreeing > 0 && (lacking || agreeing >= differing - Number(row.alone))) {
        unshown.set(row.record, [...(unshown.get(row.record) ?? []), column]);
      }
    }
    return unshown;
  }

  #fieldOf(column: string): { name: string; seen: boolean } | null {
    if (!this.#fields.has(column)) {
      const names = fieldNamesFor(column, this.target);
      const sources = [...this.sources.values()];
      const seen = names.find((name) => sources.some((source) => valueAt(source, name) !== undefined));
      const name = seen ?? names.find((candidate) => this.shape.fields.has(candidate));
      this.#fields.set(column, name === undefined ? null : { name, seen: seen !== undefined });
    }
    return this.#fields.get(column) ?? null;
  }
}
