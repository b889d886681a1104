import type { TopicRecord } from "@/lib/model/facts/records";
import { distinct } from "@/lib/model/grouping";
import type { Case } from "../case";
import { bucketOf } from "../ruling";
import type { Entry } from "../tally";
import { fatesOfRows } from "./tally";

export const lostIn = ({ entries }: Case): Entry[] => entries.filter(({ ruling }) => bucketOf(ruling) === "lost");

export const idsOf = (entries: Entry[]): string[] => distinct(entries.flatMap(({ record }) => record?.id ?? []));

/** Lost rows that follow the window. Only those that share an id with one of its rows were checked. */
export function lostAfter({ facts, windows }: Case): TopicRecord[] {
  const ends = new Map(windows.map(({ partition, end }) => [partition, end]));
  return [...fatesOfRows(facts)].flatMap(([record, fate]) =>
    record.offset >= (ends.get(record.partition) ?? 0n) && bucketOf({ fate }) === "lost" ? [record] : [],
  );
}
