import type { Facts } from "@/lib/model/facts";
import type { Wanted } from "@/lib/model/facts/records";
import type { TablePartition } from "@/lib/model/facts/table";
import { distinct, greatest, least, sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Reach } from "../client/lookup";
import type { TableCollection } from "../client/session";
import { CLOCK_SLACK_MS } from "../ledger/collect";
import { Placement } from "./placement";
import { earliestAppendMs } from "./removal-finder";

// No zone is a day from UTC, so a row that a zone displaced is within this of where it belongs.
export const NEIGHBOURHOOD_MS: number = 26 * 3_600_000;
const ROWS_PER_GRANULE = 8192;

/** A producer that stamps its local time as UTC is ahead by its zone. */
export const earliestWriteMs = (records: Wanted[]): number =>
  (least(records.map(({ timestampMs }) => timestampMs)) ?? 0) - NEIGHBOURHOOD_MS;

/** Takes in the same times read in any other zone. */
export const around = (times: Reach["times"]): Reach["times"] =>
  times && { fromMs: Math.max(0, times.fromMs - NEIGHBOURHOOD_MS), toMs: times.toMs + NEIGHBOURHOOD_MS };

function nearAndFar(partitions: TablePartition[], records: Wanted[]): [near: string[], far: string[]] {
  // Whatever the partition key, a row can only be in a partition that has changed since its record was produced.
  const producedMs = least(records.map((record) => record.timestampMs)) ?? 0;
  const times = records.map((record) => record.eventMs);
  const [firstMs, lastMs, writtenMs] = [least(times), greatest(times), earliestWriteMs(records)];
  const isNear = ({ times: held, modifiedMs }: TablePartition): boolean =>
    held && firstMs !== null && lastMs !== null
      ? held.toMs >= firstMs - NEIGHBOURHOOD_MS && held.fromMs <= lastMs + NEIGHBOURHOOD_MS
      : modifiedMs >= producedMs - CLOCK_SLACK_MS;
  const far = partitions.filter((one) => !isNear(one) && one.modifiedMs >= writtenMs);
  return [partitions.filter(isNear).map(({ id }) => id), far.map(({ id }) => id)];
}

/** The table partitions to look in, in order. A null list is the whole table. */
export const searchOrder = (partitions: TablePartition[] | null, records: Wanted[]): (string[] | null)[] =>
  partitions === null ? [null] : nearAndFar(partitions, records).filter((ids) => ids.length > 0);

/** Where a second copy of a record would be, if its time is far from the record's. No copy is older than its record. */
export function farWrittenSince(partitions: TablePartition[] | null, records: Wanted[]): Reach[] {
  const writtenSinceMs = (least(records.map((record) => record.timestampMs)) ?? 0) - CLOCK_SLACK_MS;
  const [, far] = nearAndFar(partitions?.filter(({ modifiedMs }) => modifiedMs >= writtenSinceMs) ?? [], records);
  return far.length > 0 ? [{ partitionIds: far, writtenSinceMs }] : [];
}

/** One round of look-ups, for the ids that are still open. */
export interface Pass {
  /** Ends its title. */
  name: string;
  /** For some of the records. No row is in two of them. */
  reaches: (records: Wanted[]) => Reach[];
  /** It trusts the records' timestamps, so it settles nothing unless each has its row where and when they say. */
  isNarrow?: true;
  isFar?: true;
}

/** The cheapest first, so that a healthy window costs what it holds and not what the table does. */
export function passesFor({ scope, facts }: TableCollection, all: Wanted[]): Pass[] {
  const [partitions, table] = [valueOf(facts.tablePartitions), valueOf(facts.table)];
  if (partitions === null) return [{ name: "", reaches: () => [{ partitionIds: null }] }];
  const [[near, far], newer] = [nearAndFar(partitions, all), farWrittenSince(partitions, all)];
  const open = [...near, ...newer.flatMap(({ partitionIds }) => partitionIds ?? [])];
  const { searchedMs = 0 } = scope;
  // In a table that folds rows, an id's other versions bear on the answer.
  const placement = table?.collapses ? null : Placement.of(scope, table);
  const spanOf = (records: Wanted[]) => placement?.spanOf(records.map(({ eventMs }) => eventMs));
  const atTheirTimes = (records: Wanted[], writtenSinceMs: number): Reach[] => [
    { partitionIds: near, times: spanOf(records), ...(searchedMs === 0 && { marksBeforeMs: writtenSinceMs }) },
    { partitionIds: open, times: spanOf(records), isOutside: true, writtenSinceMs },
  ];
  // A producer's fast clock makes a copy look older than its record.
  const narrow: Pass = {
    name: "",
    reaches: (records) =>
      atTheirTimes(records, (least(records.map((one) => earliestAppendMs(one, scope))) ?? 0) - CLOCK_SLACK_MS),
    isNarrow: true,
  };
  const anyTime = (): Reach[] => [{ partitionIds: near }, ...newer];
  const isSmall = sumOf(partitions, ({ id, rows }) => (open.includes(id) ? rows : 0)) <= ROWS_PER_GRANULE;
  const nearby: Pass[] =
    isSmall || !spanOf(all)
      ? [{ name: "", reaches: anyTime }]
      : searchedMs > 0
        ? [{ name: "", reaches: (records) => atTheirTimes(records, searchedMs) }]
        : [narrow, { name: ", other times", reaches: anyTime }];
  const elsewhere = [{ partitionIds: far, writtenSinceMs: Math.max(earliestWriteMs(all), searchedMs) }];
  return [
    ...(near.length > 0 ? nearby : []),
    ...(far.length > 0 ? [{ name: ", other partitions", reaches: () => elsewhere, isFar: true } as const] : []),
  ];
}

/** Where the rows are that were found for these records. */
export function reachOfFound({ scope, facts }: TableCollection, records: Wanted[]): Reach {
  const rows = records.flatMap(({ id }) => valueOf(facts.rows)?.byId.get(id ?? "") ?? []);
  const times = Placement.of(scope, valueOf(facts.table))?.spanOf(rows.map(({ eventMs }) => eventMs));
  return { partitionIds: distinct(rows.map(({ partitionId }) => partitionId)), times };
}

// A replicated insert takes its block number a moment before its part shows.
const IN_FLIGHT_MS = 60_000;

/** When this run searched everywhere and found no row astray, so that the next need read only what was written since. */
export function searchedAt({ rows, records, bounds, nodes }: Facts): number | undefined {
  const isWhole = valueOf(records)?.shortfall === null && valueOf(bounds)?.unreadable.length === 0;
  const atMs = least(valueOf(nodes)?.answered.map(({ nowMs }) => nowMs) ?? []);
  return isWhole && atMs !== null && rows.ok && !rows.value.doubt && !rows.value.isAstray
    ? atMs - IN_FLIGHT_MS
    : undefined;
}
