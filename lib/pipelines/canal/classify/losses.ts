import type { Case } from "@/lib/core/case";
import { bucketOf, type Entry } from "@/lib/core/classification";
import type { TopicRecord } from "@/lib/model/facts/records";
import { distinct } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { reasonsOfRows, reasonsOfTurns } from "./window";

export const lostIn = ({ entries }: Case): Entry[] => entries.filter(({ decision }) => bucketOf(decision) === "lost");

export const idsOf = (entries: Entry[]): string[] => distinct(entries.flatMap(({ record }) => record?.id ?? []));

/** The old ids that still have a document, of the window's updates that changed an id. */
export function orphansIn(investigated: Case): string[] {
  const moves = valueOf(investigated.facts.documents)?.moves ?? [];
  if (moves.length === 0) return [];
  const reasons = reasonsOfTurns(investigated.facts);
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
