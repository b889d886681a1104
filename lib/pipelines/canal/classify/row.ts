import { bucketOf } from "@/lib/core/classification";
import type { Reason } from "@/lib/core/reasons";
import type { RowChange, Sighting } from "@/lib/model/facts/records";
import { distinct, groupBy } from "@/lib/model/grouping";
import { compareStamps } from "../messages/reinserts";

/** One row in the history of an id. */
export interface Turn {
  partition: number;
  change: RowChange;
  /** Whether the adapter had committed past it before the look-up. Null where its position is not known. */
  passed: boolean | null;
  /** The same, after the look-up. */
  passedSince: boolean;
  /** Whether every row that could follow it was read. */
  sequelKnown: boolean;
}

/** What the rows after a row have done to its document. */
interface Sequel {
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
function withOlderValues(turns: Turn[]): Turn[] {
  const explained = new Set<string>();
  return turns.map((turn) => {
    if (turn.change.columns.size === 0) return turn;
    const columns = new Map(turn.change.columns);
    for (const [column, sighting] of columns) {
      if (sighting === "other" && explained.has(column)) columns.set(column, "old");
      if (sighting === "old" || sighting === "new") explained.add(column);
    }
    return { ...turn, change: { ...turn.change, columns } };
  });
}

function ruleOnUpdate({ columns }: RowChange, sequel: Sequel, copied: ReadonlySet<string>): Reason {
  const live = [...columns].filter(([column]) => !sequel.columns.has(column));
  if (live.some(([, sighting]) => sighting === "old")) return "document-stale";
  // The adapter may compute a field from its column, so a third value counts only in one that it is seen to copy.
  if (live.some(([column, sighting]) => sighting === "other" && copied.has(column))) return "other-value";
  if (live.some(([, sighting]) => sighting === "new")) return "change-shown";
  return live.some(([, sighting]) => sighting !== "unmatched") ? "other-value" : "no-field";
}

/** The row's reason, supposing that the adapter has gone past it. */
function ruleOnPassed(change: RowChange, sequel: Sequel, copied: ReadonlySet<string>): Reason {
  const { kind, document, columns } = change;
  const absent = document === "absent";
  if (sequel.doubtful && !sequel.inserted) return "later-unshown";
  if (kind === "delete")
    return sequel.inserted || sequel.inserting ? "inserted-again" : absent ? "document-deleted" : "document-kept";
  if (sequel.replaced || (absent && sequel.deleted === "surely")) return "deleted-later";
  if (kind === "update") {
    if (columns.size === 0) return "not-copied";
    if (sequel.inserted || [...columns.keys()].every((column) => sequel.columns.has(column))) return "changed-again";
  }
  if (absent) return sequel.deleted ? "later-in-flight" : "document-absent";
  const compared = ruleOnUpdate(change, sequel, copied);
  if (compared === "document-stale" && sequel.inserting && !sequel.inserted) return "later-in-flight";
  if (kind === "update") return compared;
  // The document that a lost DELETE left behind is not the new row's.
  if (sequel.inserted) return "document-found";
  if (compared === "document-stale") return compared;
  if (change.unshown.every((column) => sequel.columns.has(column))) return "document-found";
  return sequel.inserting ? "later-in-flight" : "other-document";
}

/** Whether the document is as it was before this row, the first of its id that the adapter has not committed. */
function isUntouched(turns: Turn[], first: number): boolean {
  const change = turns[first]?.change;
  if (!change) return false;
  if (change.document === "absent") return change.kind !== "delete";
  if (change.kind !== "delete") return shows(change, "old") || (change.again && !shows(change, "new"));
  return !turns.slice(first).some((later) => later.change.kind === "insert" && shows(later.change, "new"));
}

function ruleInOrder(history: Turn[], copied: ReadonlySet<string>): Reason[] {
  const turns = withOlderValues(history);
  const firstOpen = turns.findIndex(({ passed }) => passed === false);
  const untouched = isUntouched(turns, firstOpen);
  const sequel: Sequel = {
    deleted: null,
    inserted: false,
    inserting: false,
    replaced: false,
    doubtful: false,
    columns: new Set(),
  };
  const reasons: Reason[] = [];
  for (const [index, { change, passed, passedSince, sequelKnown }] of [...turns.entries()].reverse()) {
    const unpaired = change.kind === "insert" && !change.again && turns[index - 1]?.change.kind === "delete";
    const supposed = ruleOnPassed(change, sequel, copied);
    const reason = unpaired && supposed === "document-found" ? "unordered" : supposed;
    const bucket = bucketOf({ reason });
    const settled = bucket === "present" || bucket === "byDesign";
    if (passed === false) reasons[index] = settled && !untouched ? reason : "waiting";
    else if (bucket === "lost" || reason === "other-value" || reason === "other-document") {
      reasons[index] = passed === null ? "no-position" : sequelKnown ? reason : "later-unread";
    } else reasons[index] = reason;

    const applied = passed !== false || (settled && !untouched);
    if (change.kind === "delete") {
      sequel.replaced ||= sequel.inserted;
      sequel.deleted = passed === true || passedSince ? "surely" : (sequel.deleted ?? "perhaps");
    } else if (change.kind === "insert" && (supposed === "document-stale" || supposed === "other-document")) {
      // With upserts, a later UPDATE makes a document whose lacking fields can pass for old nulls.
      sequel.doubtful ||= supposed === "other-document" || sequel.columns.size > 0;
    } else if (change.kind === "insert") {
      sequel.inserted ||= applied;
      sequel.inserting ||= !applied;
    } else {
      for (const [column, sighting] of change.columns) {
        if (sighting === "new" || sighting === "either") sequel.columns.add(column);
      }
    }
  }
  return reasons;
}

const byStamp = (a: Turn, b: Turn): number => compareStamps(a.change, b.change);

/** In the order of the binlog, or null where the messages' times do not give it. */
function acrossPartitions(turns: Turn[]): Turn[] | null {
  if (turns.some(({ change }) => change.stamp === null)) return null;
  const states = [...groupBy(turns, ({ partition }) => partition).values()];
  if (states.some((state) => state.some((turn, index) => byStamp(state[index - 1] ?? turn, turn) > 0))) return null;
  const sorted = turns.toSorted(byStamp);
  const tied = sorted.some((turn, index) => {
    const before = sorted[index - 1] ?? turn;
    return before.partition !== turn.partition && byStamp(before, turn) === 0;
  });
  return tied ? null : sorted;
}

/** With no order to go by, only the rows that no other row could have undone are decided. */
function ruleInAnyOrder(turns: Turn[], copied: ReadonlySet<string>): Reason[] {
  const kinds = groupBy(turns, ({ change }) => change.kind);
  const changes = groupBy(
    turns.flatMap(({ change }) => [...change.columns.keys()]),
    (column) => column,
  );
  const contested = ({ columns }: RowChange): boolean =>
    kinds.has("delete") ||
    (kinds.get("insert")?.length ?? 0) > 1 ||
    [...columns.keys()].some((column) => changes.get(column)?.length !== 1);
  return turns.flatMap((turn) => {
    const unshown = turn.change.unshown.filter((column) => !changes.has(column));
    if (!contested(turn.change)) return ruleInOrder([{ ...turn, change: { ...turn.change, unshown } }], copied);
    return turn.passed === false ? "waiting" : "unordered";
  });
}

/**
 * The reason of each row of one id, whose document was looked up. Rows of one partition must come in their order.
 * `copied` are the columns that some document was seen to have a row's value of.
 */
export function ruleOnHistory(turns: Turn[], copied: ReadonlySet<string>): Reason[] {
  if (distinct(turns.map(({ partition }) => partition)).length === 1) return ruleInOrder(turns, copied);
  const ordered = acrossPartitions(turns);
  if (!ordered) return ruleInAnyOrder(turns, copied);
  const reasons = new Map(ruleInOrder(ordered, copied).map((reason, index) => [ordered[index], reason]));
  return turns.map((turn) => reasons.get(turn) ?? "unordered");
}
