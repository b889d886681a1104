import { bucketOf, type Entry } from "@/lib/core/classification";
import { readNewest, readRecords, type Search, type Spans } from "@/lib/kafka/topic/collect-records";
import { ordinaryIdentifier } from "@/lib/kafka/topic/describe-record";
import { isInTable } from "@/lib/model/accounting";
import { mayBeCompacted } from "@/lib/model/facts/kafka";
import { allRecords, type TopicRecord } from "@/lib/model/facts/records";
import { distinct, groupBy, least } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { maxOffset, minOffset, subtract, unite } from "@/lib/model/span";
import { classify } from "../classify/window";
import type { TableCollection } from "../client/session";
import { NEIGHBOURHOOD_MS } from "./search-order";

// A row with a record's id and another time is misplaced, or else is the row of another event of that id.

const USUAL_SEARCH = 50_000;
const WIDEST_SEARCH = 500_000;
/** So many event times that were all moved are the writer's doing, unless records with those times are found. */
const HABIT_TIMES = 20;
/** An older time is a default, or was read in the wrong unit. */
const OLDEST_EVENT_MS = Date.parse("1980-01-01");
const CLOCK_SKEW_MS = 60_000;

export const isMoved = ({ decision }: Pick<Entry, "decision">): boolean => decision.misplacement?.kind === "time";

interface Move {
  record: TopicRecord;
  rowMs: number;
  /** The writer is seen to move times: many of them alike, or all. */
  isHabit: boolean;
}

/** The rows whose time could be an event's. */
function movesOf({ scope, facts }: TableCollection): Move[] {
  const { entries } = classify(scope, facts);
  const moves = entries.filter(isMoved).flatMap(({ record }) =>
    (valueOf(facts.rows)?.byId.get(record?.id ?? "") ?? []).flatMap(({ eventMs: rowMs }) => {
      if (!record || record.eventMs === null || rowMs === null) return [];
      const second = Math.floor(record.eventMs / 1000);
      return [{ record, second, rowMs, shift: Math.floor(rowMs / 1000) - second }];
    }),
  );
  const areMany = (own: typeof moves): boolean => distinct(own.map(({ second }) => second)).length >= HABIT_TIMES;
  const movesAll = areMany(moves) && !entries.some((entry) => isInTable(bucketOf(entry.decision)) && !isMoved(entry));
  return [...groupBy(moves, ({ shift }) => shift).values()]
    .flatMap((alike) => {
      const isHabit = movesAll || areMany(alike);
      return alike.map(({ record, rowMs }) => ({ record, rowMs, isHabit }));
    })
    .filter(({ rowMs }) => rowMs > OLDEST_EVENT_MS && rowMs < facts.nowMs + NEIGHBOURHOOD_MS);
}

/** Holds one record at most for each id, however often it recurs. */
function otherEventOf(collection: TableCollection, records: TopicRecord[]): Search {
  const [open, identify] = [groupBy(records, ({ id }) => id), ordinaryIdentifier(collection)];
  const isOther = ({ id, eventMs }: Pick<TopicRecord, "id" | "eventMs">): boolean =>
    open.get(id)?.every((record) => record.eventMs !== eventMs) ?? false;
  return {
    keeps: (record) => !record.aborted && isOther(record) && open.delete(record.id),
    mayKeep: (record) => {
      const own = identify(record, true);
      return !own || isOther(own);
    },
  };
}

/**
 * Those of the moved records whose row may be another's. No record is produced before its event, so the search begins at
 * the rows' time. It also takes in the records before the window, and the newest. Only values that are the same speak
 * against another topic's record.
 */
export async function mayBeOtherEvents(
  collection: TableCollection,
  records: TopicRecord[],
  hasValues: boolean,
): Promise<TopicRecord[]> {
  const { scope, facts, topic, recorder } = collection;
  if (records.length === 0 || !topic) return records;
  const asked = new Set(records);
  const moves = movesOf(collection).filter(({ record }) => asked.has(record));
  const lone = new Set(moves.flatMap(({ record, isHabit }) => (isHabit ? [] : record)));
  const most = Math.min(lone.size > 0 ? WIDEST_SEARCH : USUAL_SEARCH, scope.limits.maxScannedRecords);
  const sinceMs = (least(moves.map(({ rowMs }) => rowMs)) ?? scope.fromMs) - CLOCK_SKEW_MS;
  const since = valueOf(recorder.unkept(await topic.bounds(sinceMs, sinceMs)));
  if (!since || since.unreadable.length > 0) return records;

  const partitions = valueOf(facts.bounds)?.partitions ?? [];
  const starts = new Map(since.partitions.map(({ partition, windowStart }) => [partition, windowStart]));
  const search = otherEventOf(collection, records);
  const from = new Map(partitions.map(({ partition, windowStart }) => [partition, windowStart]));
  const { read: newest } = await readNewest(collection, "Later records of the ids", from, search, most);
  const each = BigInt(Math.ceil(most / partitions.length));
  const spans: Spans = new Map();
  for (const { partition, logStart, windowStart, highWatermark } of partitions) {
    const start = starts.get(partition) ?? logStart;
    const wanted = unite([
      { start, end: minOffset(highWatermark, start + each) },
      { start: maxOffset(logStart, windowStart - each), end: windowStart },
    ]);
    spans.set(partition, subtract(wanted, valueOf(newest)?.partitions.get(partition)?.read ?? []));
  }
  const read = recorder.unkept(await readRecords(collection, "Earlier records of the ids", spans, newest, search));
  if (!read.ok || read.value.shortfall) return records;

  const isWhole =
    hasValues &&
    !mayBeCompacted(facts.topicSettings) &&
    partitions.every(({ partition, logStart, highWatermark: end }) => {
      const start = starts.get(partition) ?? logStart;
      const unread = subtract([{ start, end }], read.value.partitions.get(partition)?.read ?? []);
      return (start > logStart || logStart === 0n) && unread.length === 0;
    });
  const recurring = new Set(allRecords(read).map(({ id }) => id));
  return records.filter((record) => recurring.has(record.id) || (!isWhole && lone.has(record)));
}
