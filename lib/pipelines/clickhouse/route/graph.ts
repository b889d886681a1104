import { dotted, type TableName } from "@/lib/model/facts/table";
import { distinct } from "@/lib/model/grouping";
import { observed, type Gap, type Observed } from "@/lib/model/observed";
import type { Definition } from "../client/definitions";
import { readDefinitions, withQueries } from "../client/route";
import type { Session } from "../client/session";
import { mentionsIn } from "./view-query";

export const isView = ({ engine }: Definition): boolean => engine === "MaterializedView";

/** The tables and views that lead to or from some table, read a step at a time. */
export class Graph {
  readonly evidence: string[] = [];
  readonly #known = new Map<string, Definition>();
  readonly #asked = new Set<string>();

  constructor(private readonly session: Session) {}

  get(name: TableName | null): Definition | undefined {
    return name ? this.#known.get(dotted(name)) : undefined;
  }

  /** The views, Distributed and Buffer tables that write to it. */
  feedersOf(name: TableName): Definition[] {
    return [...this.#known.values()].filter(({ target }) => target !== null && dotted(target) === dotted(name));
  }

  /** The table whose inserts a view is run for. A view that is refreshed on a schedule has none. */
  sourceOf(view: Definition): Definition | undefined {
    const tables = mentionsIn(view.select).tables.flatMap((name) => this.get(name) ?? []);
    return tables.find(({ readers }) => readers.map(dotted).includes(dotted(view)));
  }

  /** The tables whose rows come to it, directly. */
  sourcesOf(name: TableName): Definition[] {
    return this.feedersOf(name).flatMap((feeder) => (isView(feeder) ? (this.sourceOf(feeder) ?? []) : feeder));
  }

  /** The same at any distance, among those that have been read. */
  allBefore(name: TableName): Definition[] {
    const found = new Set(this.sourcesOf(name));
    for (const table of found) for (const source of this.sourcesOf(table)) found.add(source);
    return [...found];
  }

  /** The tables that its rows go on to, directly. */
  targetsOf({ readers, target }: Definition): TableName[] {
    return [target, ...readers.map((view) => this.get(view)?.target)].flatMap((name) => name ?? []);
  }

  async upstreamOf(name: TableName): Promise<Observed<Definition[]>> {
    const mentioned = (table: TableName): TableName[] =>
      this.feedersOf(table).flatMap((feeder) => (isView(feeder) ? mentionsIn(feeder.select).tables : feeder));
    return this.#walk(name, mentioned, (table) => this.sourcesOf(table));
  }

  async downstreamOf(name: TableName): Promise<Observed<Definition[]>> {
    // A Kafka table that a view writes to produces records, and those are another pipeline's.
    const next = (table: Definition): TableName[] =>
      table.engine === "Kafka" && dotted(table) !== dotted(name) ? [] : this.targetsOf(table);
    return this.#walk(name, next, (table) => next(table).flatMap((one) => this.get(one) ?? []));
  }

  /** The nearest first, the table itself among them. */
  async #walk(
    start: TableName,
    wanted: (table: Definition) => TableName[],
    next: (table: Definition) => Definition[],
  ): Promise<Observed<Definition[]>> {
    const failed = await this.load([start]);
    if (failed) return failed;
    const found = [this.get(start) ?? []].flat();
    let edge = [...found];
    while (edge.length > 0) {
      const unread = await this.load(edge.flatMap(wanted));
      if (unread) return unread;
      edge = distinct(edge.flatMap(next)).filter((table) => !found.includes(table));
      found.push(...edge);
    }
    return observed(found, []);
  }

  async load(names: TableName[]): Promise<Gap | null> {
    const fresh = names.filter((name) => !this.#asked.has(dotted(name)));
    if (fresh.length === 0) return null;
    for (const name of fresh) this.#asked.add(dotted(name));
    const read = await readDefinitions(this.session, fresh);
    if (!read.ok) return read;
    this.evidence.push(...read.evidence);
    const added = read.value.filter((definition) => !this.get(definition));
    const isAlone =
      this.#known.size === 0 && added.every((one) => one.engine.endsWith("MergeTree") && one.readers.length === 0);
    const whole = isAlone || added.length === 0 ? observed(added, []) : await withQueries(this.session, added);
    if (!whole.ok) return whole;
    for (const definition of whole.value) this.#known.set(dotted(definition), definition);
    return null;
  }
}
