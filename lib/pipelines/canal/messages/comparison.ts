import type { Sighting, TopicRecord } from "@/lib/model/facts/records";
import type { IndexShape } from "@/lib/model/facts/search-index";
import { distinct } from "@/lib/model/grouping";
import type { IndexTarget } from "@/lib/model/search-index";
import type { Columns } from "./flat-message";
import { fieldNamesFor, isIgnored, valueAt } from "./json";
import { holds, sightingOf } from "./same-value";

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
