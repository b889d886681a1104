import type { ReadResult } from "@/lib/kafka/client/fetch";
import type { Collection } from "@/lib/kafka/collection";
import { CHECK_BROKERS, MOST_CONTENTS_KEPT, spanCount, type Spans } from "@/lib/kafka/topic/collect-records";
import type { PartitionBounds } from "@/lib/model/facts/kafka";
import type { RowChange, TopicRecord } from "@/lib/model/facts/records";
import type { DocumentsRead, Doubt, IndexShape } from "@/lib/model/facts/search-index";
import { groupBy } from "@/lib/model/grouping";
import { evidenceOf, observed, type Observed } from "@/lib/model/observed";
import type { IndexTarget } from "@/lib/model/search-index";
import { intersect, maxOffset, minOffset, sizeOf, subtract, unite, type Span } from "@/lib/model/span";
import { formatCount } from "@/lib/wording/count";
import { compareStamps } from "./classify/row";
import { changesIn, isWanted, readRows, recordOf, tableOf, type DecodedRow, type Visit } from "./collect-rows";
import type { ColumnChange } from "./messages/comparison";
import { ConflictFinder } from "./messages/conflicts";
import type { Columns } from "./messages/flat-message";

const MESSAGES_BEFORE = 2000n;
const MOST_ROWS_BEFORE = 50_000;
const OLDEST_MESSAGES = 500n;
const MOST_INSERTS_COMPARED = 200;
const MOST_NEIGHBOURS = 500;
const MOST_TABLES = 50;

/** A row with an id, until it has been held against its document. */
export interface Tracked extends Pick<RowChange, "kind" | "stamp" | "again"> {
  id: string;
  /** Null where the row's values were not kept. */
  data: Columns | null;
  table: string | null;
  record: TopicRecord;
  changes: ColumnChange[];
  /** Where this stands for the DELETE of an old id: the UPDATE that changed it. */
  movedBy?: TopicRecord;
}

/** Reads the window's rows, and around it those with the same ids. Their values stay in here, and out of the facts. */
export class History {
  /** The window's rows, and the binary messages after it. */
  readonly records: TopicRecord[] = [];
  readonly read: Spans = new Map();
  readonly ids = new Set<string>();
  /** Ids from outside the window that should have a document. */
  readonly neighbours = { before: [] as string[], after: [] as string[] };
  readonly inserts: { id: string; data: Columns }[] = [];
  readonly tables = new Set<string>();
  /** Those of the window's rows that the config does not rule out. */
  readonly windowTables = new Set<string | null>();
  readonly finder: ConflictFinder;
  readonly evidence: string[] = [];
  readonly wipes: DocumentsRead["wipes"] = [];
  sawWantedTable = false;
  shortfall: Doubt | null = null;
  laterUnread: Doubt | null = null;
  readonly #tracked: Tracked[] = [];
  #messagesLeft: number;
  #rowsLeft: number;

  constructor(
    private readonly collection: Collection,
    private readonly target: IndexTarget,
    shape: Pick<IndexShape, "fields">,
  ) {
    this.finder = new ConflictFinder(shape, target);
    this.#messagesLeft = this.#rowsLeft = collection.scope.limits.maxRecords;
  }

  /** The rows read so far that have the id of one in the window. */
  tracked(): Tracked[] {
    const rows = this.#tracked.filter(({ id, table }) => this.ids.has(id) && this.windowTables.has(table));
    const reinserts = reinsertsIn(rows);
    return rows.map((row) => {
      const deleted = reinserts.get(row);
      return deleted && row.data ? { ...row, again: true, changes: changesIn(row.data, deleted, this.target) } : row;
    });
  }

  /** A bad row from before the window can be what broke the adapter. */
  async readBefore(bounds: PartitionBounds[]): Promise<void> {
    const spans = spansOf(bounds, ({ logStart, windowStart }) => ({
      start: maxOffset(logStart, windowStart - MESSAGES_BEFORE),
      end: windowStart,
    }));
    await this.#read("Rows before the window", spans, (rows) => {
      for (const row of rows) {
        this.#inspect(row);
        if (this.#tracked.length < MOST_ROWS_BEFORE) this.#track(row, recordOf(row, this.collection, false));
        this.#noteNeighbour(row, this.neighbours.before);
      }
      return rows;
    });
  }

  /** Ids from the start of the log, which may be all that is older than a long outage. */
  async oldestIds(bounds: PartitionBounds[]): Promise<string[]> {
    const spans = spansOf(bounds, ({ logStart, windowStart }) => ({
      start: logStart,
      end: maxOffset(logStart, minOffset(logStart + OLDEST_MESSAGES, windowStart)),
    }));
    const ids = new Map(bounds.map(({ partition }) => [partition, [] as string[]]));
    await this.#read("The topic's oldest rows", spans, (rows) => {
      for (const row of rows) {
        if (this.windowTables.has(row.table)) this.#noteNeighbour(row, ids.get(row.message.partition) ?? []);
      }
      return rows;
    });
    return [...ids.values()].flat();
  }

  async readWindow(bounds: PartitionBounds[]): Promise<Observed<unknown>> {
    const wanted = spansOf(bounds, ({ windowStart, windowEnd }) => ({ start: windowStart, end: windowEnd }));
    const result = await this.#readWithinLimits("Rows", wanted, (rows, flat) => {
      if (flat?.wipe && isWanted(flat, this.target)) this.wipes.push({ statement: flat.wipe, table: tableOf(flat) });
      for (const row of rows) {
        const record = recordOf(row, this.collection, this.records.length < MOST_CONTENTS_KEPT);
        this.records.push(record);
        this.#inspect(row);
        this.#track(row, record);
        if (row.id === null) continue;
        this.ids.add(row.id).add(row.formerId ?? row.id);
        this.windowTables.add(row.table);
        if (row.row?.operation === "insert" && this.inserts.length < MOST_INSERTS_COMPARED) {
          this.inserts.push({ id: row.id, data: new Map([...row.row.data].filter(([name]) => name !== row.idColumn)) });
        }
      }
      return rows;
    });
    this.shortfall = this.laterUnread;
    return result;
  }

  /** From the window's end, or from where the last call stopped, to the end of the log. */
  async readAfter(title: string, bounds: PartitionBounds[]): Promise<void> {
    if (this.ids.size === 0) return;
    const wanted = spansOf(bounds, ({ windowEnd, highWatermark }) => ({ start: windowEnd, end: highWatermark }));
    await this.#readWithinLimits(title, this.#unreadOf(wanted), (rows) =>
      rows.filter((row) => {
        this.#noteNeighbour(row, this.neighbours.after);
        if (row.problem === "packet") this.records.push(recordOf(row, this.collection, false));
        if (![row.id, row.formerId].some((id) => id !== null && this.ids.has(id))) return row.problem === "packet";
        this.#track(row, recordOf(row, this.collection, false));
        return true;
      }),
    );
  }

  #unreadOf(wanted: Spans): Spans {
    return new Map([...wanted].map(([partition, own]) => [partition, subtract(own, this.read.get(partition) ?? [])]));
  }

  /** Where it reads less than is wanted, `laterUnread` says why. */
  async #readWithinLimits(title: string, wanted: Spans, keep: Visit): Promise<Observed<unknown>> {
    const grant = (spans: Span[]): Span[] => spans.map((span) => this.#grant(span));
    const granted: Spans = new Map([...wanted].map(([partition, spans]) => [partition, grant(spans)]));
    const stops = new Map<number, bigint>();
    const result = await this.#read(title, granted, (rows, flat) => {
      const { partition = 0, offset = 0n } = rows[0]?.message ?? {};
      if (rows.length > 0 && this.#rowsLeft <= 0 && !stops.has(partition)) stops.set(partition, offset);
      const kept = this.#rowsLeft > 0 ? keep(rows, flat) : [];
      this.#rowsLeft -= kept.length;
      return kept;
    });
    if (!result.ok) {
      this.laterUnread ??= { reason: result.reason, remedy: result.remedy };
      return result;
    }
    for (const [partition, spans] of result.value.read) {
      const stop = stops.get(partition);
      const kept = stop === undefined ? spans : intersect(spans, [{ start: 0n, end: stop }]);
      this.read.set(partition, unite([...(this.read.get(partition) ?? []), ...kept]));
    }
    if (spanCount(this.#unreadOf(wanted)) === 0) return result;
    const overBudget = stops.size > 0 || spanCount(granted) < spanCount(wanted);
    this.laterUnread ??= overBudget
      ? {
          reason: `The window and what follows it hold more than the ${formatCount(this.collection.scope.limits.maxRecords)} messages or rows that one run may read.`,
          remedy: "Raise `limits.maxRecords`, or investigate a shorter or more recent window.",
        }
      : { reason: result.value.problems[0] ?? "A partition ended early.", remedy: CHECK_BROKERS };
    return result;
  }

  async #read(title: string, spans: Spans, keep: Visit): Promise<Observed<ReadResult>> {
    const some = new Map([...spans].map(([partition, own]) => [partition, unite(own)]));
    if (spanCount(some) === 0) return observed({ read: new Map(), problems: [] }, []);
    const result = await readRows(this.collection, this.target, { title, spans: some }, (rows, flat) => {
      if (flat?.table && this.tables.size < MOST_TABLES) this.tables.add(tableOf(flat));
      this.sawWantedTable ||= flat !== null && isWanted(flat, this.target);
      return keep(rows, flat);
    });
    this.evidence.push(...evidenceOf(result));
    return result;
  }

  #grant(span: Span): Span {
    const size = Math.min(sizeOf(span), this.#messagesLeft);
    this.#messagesLeft -= size;
    return { start: span.start, end: span.start + BigInt(size) };
  }

  #inspect({ row, id, problem, message: { partition, offset } }: DecodedRow): void {
    if (row && problem !== "other-table") this.finder.see(row, { partition, offset, id });
  }

  #noteNeighbour({ id, row }: DecodedRow, ids: string[]): void {
    if (id !== null && row?.operation !== "delete" && ids.length < MOST_NEIGHBOURS) ids.push(id);
  }

  #track({ id, formerId, row, table, stamp }: DecodedRow, record: TopicRecord): void {
    if (id === null || !row) return;
    const kind = formerId === null ? row.operation : "insert";
    const changes = kind === "update" ? changesIn(row.data, row.old, this.target) : [];
    const own = { id, table, record, kind, stamp, changes, again: false, data: kind === "update" ? null : row.data };
    // An UPDATE of the id should take one document away and make another.
    if (formerId !== null) {
      const former = { id: formerId, record: { ...record, id: formerId }, data: new Map([...row.data, ...row.old]) };
      this.#tracked.push({ ...own, ...former, kind: "delete", movedBy: record });
    }
    this.#tracked.push(own);
  }
}

/** Each INSERT that follows a DELETE of its id, with the deleted row's values. A partition's rows must be in order. */
function reinsertsIn(rows: Tracked[]): Map<Tracked, Columns> {
  const deleted = new Set(rows.flatMap(({ kind, id }) => (kind === "delete" ? [id] : [])));
  const insertsAndDeletes = rows.filter(({ kind, id }) => kind !== "update" && deleted.has(id));
  const pairs = new Map<Tracked, Columns>();
  for (const own of groupBy(insertsAndDeletes, ({ id }) => id).values()) {
    if (own.some(({ record }) => record.partition !== own[0]?.record.partition)) own.sort(compareStamps);
    for (const [index, row] of own.entries()) {
      const before = own[index - 1];
      if (row.kind === "insert" && row.data && before?.kind === "delete" && before.data) pairs.set(row, before.data);
    }
  }
  return pairs;
}

function spansOf(bounds: PartitionBounds[], spanOf: (own: PartitionBounds) => Span): Spans {
  return new Map(bounds.map((own) => [own.partition, [spanOf(own)]]));
}
