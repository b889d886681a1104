import type { Case, Classified } from "@/lib/core/case";
import { bucketOf, type Decision, type Entry } from "@/lib/core/classification";
import { positionIn } from "@/lib/core/consumer-position";
import type { Reason } from "@/lib/core/reasons";
import { joined, segmentsOf, type Segment } from "@/lib/core/segments";
import { windowSpans, type WindowSpan } from "@/lib/core/window";
import { byGravity } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import { allRecords, type RowChange, type TopicRecord } from "@/lib/model/facts/records";
import { distinct, groupBy } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { compareOffsets, maxOffset, minOffset, subtract, unite } from "@/lib/model/span";
import { ruleOnHistory, type RowEvent } from "./row";

type Asked = Pick<Case, "scope" | "facts">;

/** With Kafka, the adapter's destination is the topic that it reads. */
export const destinationOf = ({ scope, facts }: Asked): string =>
  scope.index?.adapter?.destination ?? facts.target.topic ?? "";

/** Null where the adapter was not asked, did not answer or does not list the destination. */
export const switchIsOn = (asked: Asked): boolean | null =>
  valueOf(asked.facts.adapterSwitches)?.find(({ destination }) => destination === destinationOf(asked))?.on ?? null;

export type Row = TopicRecord & { change: RowChange };

export const isRow = (record: TopicRecord | null): record is Row =>
  record?.change !== undefined && "document" in record.change;

/** The reason of every row that has an id, and of the removal of each old id. */
function reasonsOfEvents(facts: Facts): Map<TopicRecord, Reason> {
  const documents = valueOf(facts.documents);
  const records = allRecords(facts.records);
  // Within a message, an id is given up before another row takes it.
  const rows = [...(documents?.moves ?? []).map(({ removal }) => removal), ...records].filter(isRow);
  const positions = new Map(
    [...(valueOf(facts.records)?.partitions.keys() ?? [])].map((id) => [id, positionIn(id, facts)]),
  );
  const lastPackets = new Map(
    records.flatMap(({ change, partition, offset }) =>
      change?.kind === "packet" ? [[partition, offset] as const] : [],
    ),
  );
  const copied = new Set<string>();
  for (const { change } of rows) {
    for (const [column, sighting] of change.columns) if (sighting === "new" || sighting === "old") copied.add(column);
  }
  const eventOf = ({ partition, offset, change }: Row): RowEvent => {
    const position = positions.get(partition) ?? null;
    return {
      partition,
      change,
      passed: position === null ? null : offset < position,
      passedSince: offset < (documents?.laterCommits.get(partition) ?? 0n),
      laterRowsRead: documents?.laterUnread === null && offset >= (lastPackets.get(partition) ?? 0n),
    };
  };

  const reasons = new Map<TopicRecord, Reason>();
  for (const history of groupBy(rows, ({ id }) => id).values()) {
    history.sort((a, b) => compareOffsets(a.offset, b.offset));
    const events = history.map(eventOf);
    const answered = documents?.doubt === null && history.every(({ change }) => change.document !== "unread");
    const ruled = answered ? ruleOnHistory(events, copied) : [];
    for (const [index, row] of history.entries()) {
      reasons.set(row, ruled[index] ?? (events[index]?.passed === false ? "waiting" : "document-unread"));
    }
  }
  return reasons;
}

/** The reason of every row that has an id, those outside the window too. A changed id takes the graver of its two. */
function reasonsOfRows(facts: Facts): Map<TopicRecord, Reason> {
  const reasons = reasonsOfEvents(facts);
  for (const { update, removal } of valueOf(facts.documents)?.moves ?? []) {
    const [own, left] = [reasons.get(update), reasons.get(removal)];
    reasons.delete(removal);
    if (left === undefined || bucketOf({ reason: left }) === "byDesign") continue;
    if (own !== undefined && bucketOf({ reason: own }) === "lost") continue;
    if (left === "document-kept") reasons.set(own === undefined ? removal : update, "document-orphaned");
    else if (own !== undefined && bucketOf({ reason: own }) !== "unknown") reasons.set(update, left);
  }
  return reasons;
}

function decisionOf(reason: Reason, lookedUp: boolean): Decision {
  const method = lookedUp ? "identity" : bucketOf({ reason }) === "unknown" ? "none" : "kafka";
  return { reason, method, logged: false, unit: "row" };
}

/** Nothing says how many rows a message that was not read holds, so each counts as one. */
function unreadIn(window: WindowSpan, facts: Facts): Entry[] {
  const { partition, logStart } = window;
  const position = positionIn(partition, facts);
  const unread = subtract([window], valueOf(facts.records)?.partitions.get(partition)?.read ?? []);
  return unread.flatMap(({ start, end }) => {
    const cut = position === null ? end : minOffset(end, maxOffset(start, maxOffset(position, logStart)));
    const pieces = [["message-unread", { start, end: cut }] as const, ["waiting", { start: cut, end }] as const];
    return pieces.flatMap(([reason, piece]) =>
      unite([piece]).map((span) => ({ partition, ...span, record: null, decision: decisionOf(reason, false) })),
    );
  });
}

/** One entry for each row of each message, so several can have one offset. */
export function classifyRows(scope: Scope, facts: Facts): Classified {
  const windows = windowSpans(facts);
  const reasons = reasonsOfRows(facts);
  const trusted = valueOf(facts.documents)?.doubt === null;
  const entryOf = (record: TopicRecord): Entry => {
    const { partition, offset, change } = record;
    const decision =
      change && !("document" in change)
        ? decisionOf(change.kind, false)
        : decisionOf(
            reasons.get(record) ?? "document-unread",
            trusted && isRow(record) && record.change.document !== "unread",
          );
    return { partition, start: offset, end: offset + 1n, record, decision };
  };
  const entries = windows.flatMap((window) => {
    const records = valueOf(facts.records)?.partitions.get(window.partition)?.records ?? [];
    const within = records.filter(({ offset }) => offset >= window.start && offset < window.end).map(entryOf);
    // Within a message, rows that fared alike go together, so that they make few segments.
    return within
      .concat(unreadIn(window, facts))
      .sort((a, b) => compareOffsets(a.start, b.start) || byGravity(bucketOf(a.decision), bucketOf(b.decision)));
  });
  const inexact = entries.some(
    ({ record, decision }) => !record || decision.reason === "packet" || decision.reason === "not-flat",
  );
  const halted = switchIsOn({ scope, facts }) === false;
  return {
    windows,
    entries,
    strayRows: 0,
    inexact,
    offsetRanges: offsetRangesOf(entries),
    destinationSeen: facts.index.ok,
    halted,
  };
}

/**
 * For messages of many rows, whose segments can share an offset. Each message goes under the gravest bucket of its
 * rows, since a range that is to be replayed or looked at must hold every message with a row in trouble.
 */
function offsetRangesOf(entries: Entry[]): Segment[] {
  const messages = [...groupBy(entries, ({ partition, start }) => `${partition} ${start}`).values()].flatMap((rows) => {
    const parts = segmentsOf(rows).sort((a, b) => byGravity(a.bucket, b.bucket));
    const [gravest] = parts;
    if (!gravest) return [];
    const counts: Segment["counts"] = {};
    for (const { bucket, records } of parts) counts[bucket] = (counts[bucket] ?? 0) + records;
    return [{ ...gravest, records: counts[bucketOf(gravest)] ?? 0, counts }];
  });
  return joined(messages, (a, b) => a.reason === b.reason && a.method === b.method && !a.firstMs === !b.firstMs);
}

export const lostIn = ({ entries }: Case): Entry[] => entries.filter(({ decision }) => bucketOf(decision) === "lost");

export const hasLoss = ({ accounting }: Case): boolean => (accounting?.lost ?? 0) > 0;

export const idsOf = (entries: Entry[]): string[] => distinct(entries.flatMap(({ record }) => record?.id ?? []));

/** The old ids that still have a document, of the window's updates that changed an id. */
export function orphansIn(investigated: Case): string[] {
  const moves = valueOf(investigated.facts.documents)?.moves ?? [];
  if (moves.length === 0) return [];
  const reasons = reasonsOfEvents(investigated.facts);
  const lost = new Set(lostIn(investigated).map(({ record }) => record));
  return distinct(
    moves.flatMap(({ update, removal }) =>
      lost.has(update) && reasons.get(removal) === "document-kept" ? (removal.id ?? []) : [],
    ),
  );
}

/** Lost rows that follow the window. Only those that share an id with one of its rows were checked. */
export function lostAfter({ facts, windows }: Case): TopicRecord[] {
  const ends = new Map(windows.map(({ partition, end }) => [partition, end]));
  return [...reasonsOfRows(facts)].flatMap(([record, reason]) =>
    record.offset >= (ends.get(record.partition) ?? 0n) && bucketOf({ reason }) === "lost" ? [record] : [],
  );
}
