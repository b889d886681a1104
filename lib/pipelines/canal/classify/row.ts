import { bucketOf } from "@/lib/core/classification";
import type { Reason } from "@/lib/core/reasons";
import type { RowChange, Sighting } from "@/lib/model/facts/records";
import { distinct, groupBy } from "@/lib/model/grouping";

type Stamped = Pick<RowChange, "stamp">;

export const compareStamps = ({ stamp: a }: Stamped, { stamp: b }: Stamped): number =>
  a && b ? a[0] - b[0] || a[1] - b[1] : 0;

/** One row in the history of an id. */
export interface RowEvent {
  partition: number;
  change: RowChange;
  /** Whether the adapter had committed past it before the look-up. Null where its position is not known. */
  passed: boolean | null;
  /** The same, after the look-up. */
  passedSince: boolean;
  /** Whether every row that could follow it was read. */
  laterRowsRead: boolean;
}

/** What the rows after a row have done to its document. */
interface LaterRows {
  deleted: "surely" | "perhaps" | null;
  inserted: boolean;
  /** An INSERT that is in flight, and may have been applied. */
  inserting: boolean;
  /** A DELETE and then an INSERT. */
  replaced: boolean;
  /** An INSERT that the document neither shows nor plainly predates. */
  doubtful: boolean;
  /** Those in which the document has a later UPDATE's value. A row that it does not show excuses nothing. */
  columns: Set<string>;
}

const shows = ({ columns }: RowChange, sighting: Sighting): boolean => [...columns.values()].includes(sighting);

/** A third value in a document is an old one too, where an earlier row of the column accounts for it. */
function withOlderValues(events: RowEvent[]): RowEvent[] {
  const explained = new Set<string>();
  return events.map((event) => {
    if (event.change.columns.size === 0) return event;
    const columns = new Map(event.change.columns);
    for (const [column, sighting] of columns) {
      if (sighting === "other" && explained.has(column)) columns.set(column, "old");
      if (sighting === "old" || sighting === "new") explained.add(column);
    }
    return { ...event, change: { ...event.change, columns } };
  });
}

function ruleOnUpdate({ columns }: RowChange, laterRows: LaterRows, copied: ReadonlySet<string>): Reason {
  const live = [...columns].filter(([column]) => !laterRows.columns.has(column));
  if (live.some(([, sighting]) => sighting === "old")) return "document-stale";
  // The adapter may compute a field from its column, so a third value counts only in one that it is seen to copy.
  if (live.some(([column, sighting]) => sighting === "other" && copied.has(column))) return "other-value";
  if (live.some(([, sighting]) => sighting === "new")) return "change-shown";
  return live.some(([, sighting]) => sighting !== "unmatched") ? "other-value" : "no-field";
}

/** The row's reason, supposing that the adapter has gone past it. */
function ruleOnPassed(change: RowChange, laterRows: LaterRows, copied: ReadonlySet<string>): Reason {
  const { kind, document, columns } = change;
  const absent = document === "absent";
  if (laterRows.doubtful && !laterRows.inserted) return "later-unshown";
  if (kind === "delete")
    return laterRows.inserted || laterRows.inserting ? "inserted-again" : absent ? "document-deleted" : "document-kept";
  if (laterRows.replaced || (absent && laterRows.deleted === "surely")) return "deleted-later";
  if (kind === "update") {
    if (columns.size === 0) return "not-copied";
    if (laterRows.inserted || [...columns.keys()].every((column) => laterRows.columns.has(column)))
      return "changed-again";
  }
  if (absent) return laterRows.deleted ? "later-in-flight" : "document-absent";
  const compared = ruleOnUpdate(change, laterRows, copied);
  if (compared === "document-stale" && laterRows.inserting && !laterRows.inserted) return "later-in-flight";
  if (kind === "update") return compared;
  // The document that a lost DELETE left behind is not the new row's.
  if (laterRows.inserted) return "document-found";
  if (compared === "document-stale") return compared;
  if (change.unshown.every((column) => laterRows.columns.has(column))) return "document-found";
  return laterRows.inserting ? "later-in-flight" : "other-document";
}

/** Whether the document is as it was before this row, the first of its id that the adapter has not committed. */
function isUntouched(events: RowEvent[], first: number): boolean {
  const change = events[first]?.change;
  if (!change) return false;
  if (change.document === "absent") return change.kind !== "delete";
  if (change.kind !== "delete") return shows(change, "old") || (change.again && !shows(change, "new"));
  return !events.slice(first).some((later) => later.change.kind === "insert" && shows(later.change, "new"));
}

function ruleInOrder(history: RowEvent[], copied: ReadonlySet<string>): Reason[] {
  const events = withOlderValues(history);
  const firstOpen = events.findIndex(({ passed }) => passed === false);
  const untouched = isUntouched(events, firstOpen);
  const laterRows: LaterRows = {
    deleted: null,
    inserted: false,
    inserting: false,
    replaced: false,
    doubtful: false,
    columns: new Set(),
  };
  const reasons: Reason[] = [];
  for (const [index, { change, passed, passedSince, laterRowsRead }] of [...events.entries()].reverse()) {
    const unpaired = change.kind === "insert" && !change.again && events[index - 1]?.change.kind === "delete";
    const supposed = ruleOnPassed(change, laterRows, copied);
    const reason = unpaired && supposed === "document-found" ? "unordered" : supposed;
    const bucket = bucketOf({ reason });
    const settled = bucket === "present" || bucket === "byDesign";
    if (passed === false) reasons[index] = settled && !untouched ? reason : "waiting";
    else if (bucket === "lost" || reason === "other-value" || reason === "other-document") {
      reasons[index] = passed === null ? "no-position" : laterRowsRead ? reason : "later-unread";
    } else reasons[index] = reason;

    const applied = passed !== false || (settled && !untouched);
    if (change.kind === "delete") {
      laterRows.replaced ||= laterRows.inserted;
      laterRows.deleted = passed === true || passedSince ? "surely" : (laterRows.deleted ?? "perhaps");
    } else if (change.kind === "insert" && (supposed === "document-stale" || supposed === "other-document")) {
      // With upserts, a later UPDATE makes a document whose lacking fields can pass for old nulls.
      laterRows.doubtful ||= supposed === "other-document" || laterRows.columns.size > 0;
    } else if (change.kind === "insert") {
      laterRows.inserted ||= applied;
      laterRows.inserting ||= !applied;
    } else {
      for (const [column, sighting] of change.columns) {
        if (sighting === "new" || sighting === "either") laterRows.columns.add(column);
      }
    }
  }
  return reasons;
}

const byStamp = (a: RowEvent, b: RowEvent): number => compareStamps(a.change, b.change);

/** In the order of the binlog, or null where the messages' times do not give it. */
function acrossPartitions(events: RowEvent[]): RowEvent[] | null {
  if (events.some(({ change }) => change.stamp === null)) return null;
  const partitions = [...groupBy(events, ({ partition }) => partition).values()];
  if (partitions.some((own) => own.some((event, index) => byStamp(own[index - 1] ?? event, event) > 0))) return null;
  const sorted = events.toSorted(byStamp);
  const tied = sorted.some((event, index) => {
    const before = sorted[index - 1] ?? event;
    return before.partition !== event.partition && byStamp(before, event) === 0;
  });
  return tied ? null : sorted;
}

/** With no order to go by, only the rows that no other row could have undone are decided. */
function ruleInAnyOrder(events: RowEvent[], copied: ReadonlySet<string>): Reason[] {
  const kinds = groupBy(events, ({ change }) => change.kind);
  const changes = groupBy(
    events.flatMap(({ change }) => [...change.columns.keys()]),
    (column) => column,
  );
  const contested = ({ columns }: RowChange): boolean =>
    kinds.has("delete") ||
    (kinds.get("insert")?.length ?? 0) > 1 ||
    [...columns.keys()].some((column) => changes.get(column)?.length !== 1);
  return events.flatMap((event) => {
    const unshown = event.change.unshown.filter((column) => !changes.has(column));
    if (!contested(event.change)) return ruleInOrder([{ ...event, change: { ...event.change, unshown } }], copied);
    return event.passed === false ? "waiting" : "unordered";
  });
}

/**
 * The reason of each row of one id, whose document was looked up. Rows of one partition must come in their order.
 * `copied` are the columns that some document was seen to have a row's value of.
 */
export function ruleOnHistory(events: RowEvent[], copied: ReadonlySet<string>): Reason[] {
  if (distinct(events.map(({ partition }) => partition)).length === 1) return ruleInOrder(events, copied);
  const ordered = acrossPartitions(events);
  if (!ordered) return ruleInAnyOrder(events, copied);
  const reasons = new Map(ruleInOrder(ordered, copied).map((reason, index) => [ordered[index], reason]));
  return events.map((event) => reasons.get(event) ?? "unordered");
}
