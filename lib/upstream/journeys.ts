import type { Case } from "@/lib/core/case";
import { bucketOf, sentenceOf, type Entry } from "@/lib/core/classification";
import { recordsWithin } from "@/lib/core/window";
import { byGravity } from "@/lib/model/accounting";
import type { Attempt } from "@/lib/model/facts/ledger";
import type { ListedId, SinkRows, TopicRecord } from "@/lib/model/facts/records";
import { distinct, groupBy, sumOf } from "@/lib/model/grouping";
import type { Journey } from "@/lib/model/journey";
import { valueOf } from "@/lib/model/observed";
import type { FixedStageId } from "@/lib/model/stage";
import { instantOf } from "@/lib/wording/time";

const OUTSIDE: Record<Exclude<ListedId["where"], "window">, Pick<Journey, "bucket" | "lastStage" | "note">> = {
  nearby: { bucket: null, lastStage: "kafka", note: "It is in Kafka, outside the window." },
  unaccounted: {
    bucket: "unknown",
    lastStage: "kafka",
    note: "It is in Kafka, outside the window, and was not seen in the table.",
  },
  table: { bucket: null, lastStage: "partition", note: "It is in the table, from a record outside the window." },
  missing: {
    bucket: "neverProduced",
    lastStage: "upstream",
    note: "It is neither in the topic nor in the table.",
  },
  unfit: { bucket: "unknown", lastStage: "upstream", note: "It does not fit the type of the id column." },
  undecided: {
    bucket: "unknown",
    lastStage: "upstream",
    note: "It was not found, but not every record could be compared.",
  },
};

const placeOf = ({ partition, offset, timestampMs }: TopicRecord): Journey["kafka"] => ({
  partition,
  offset: String(offset),
  timestamp: instantOf(timestampMs),
});

export const inTable = (rows: SinkRows[]): Pick<Journey, "tablePartitions" | "rows"> => ({
  tablePartitions: distinct(rows.map((row) => row.partitionId)),
  rows: sumOf(rows, (row) => row.count),
});

/** The insert that wrote each record, or else the last that tried. */
function carriers({ facts }: Case, attempts: Attempt[]): Map<TopicRecord, Attempt> {
  const carrier = new Map<TopicRecord, Attempt>();
  for (const attempt of attempts) {
    const records = valueOf(facts.records)?.partitions.get(attempt.partition)?.records ?? [];
    for (const record of recordsWithin(records, attempt)) {
      if (!carrier.get(record)?.partRows) carrier.set(record, attempt);
    }
  }
  return carrier;
}

/** How far a record has come, in the terms of its kind of pipeline. */
export interface Whereabouts {
  /** The stage that holds what has arrived. */
  last: FixedStageId;
  placeOf(entry: Entry, investigated: Case): Pick<Journey, "lastStage" | "tablePartitions" | "rows">;
}

/** In the order of the list. Null for a run with no ids. */
export function journeysOf(investigated: Case, whereabouts: Whereabouts): Journey[] | null {
  const { scope, facts, entries, uncrossed } = investigated;
  const traced = valueOf(facts.upstreamIds);
  if (!traced) return null;
  const byId = groupBy([...entries, ...uncrossed.entries], (entry) => entry.record?.id ?? null);
  const carrier = carriers(investigated, traced.batches);
  const onSource = new Set(uncrossed.entries);

  return traced.listed.map(({ id, shown, where, record: nearby, rows: elsewhere }): Journey => {
    const own = where === "window" ? (byId.get(id) ?? []) : [];
    const [worst] = own.toSorted((a, b) => byGravity(bucketOf(a.decision), bucketOf(b.decision)));
    if (!worst?.record) {
      const outside = OUTSIDE[where === "window" ? "undecided" : where];
      const found: Partial<Journey> = elsewhere.length > 0 ? { lastStage: whereabouts.last } : {};
      return {
        id: shown,
        ...outside,
        ...found,
        ...(scope.index && { note: outside.note.replace("the table", "the index") }),
        kafka: nearby && placeOf(nearby),
        records: 0,
        batch: null,
        deadLetter: null,
        ...inTable(elsewhere),
      };
    }
    const { record, decision } = worst;
    const { lastStage, ...table } = whereabouts.placeOf(worst, investigated);
    return {
      id: shown,
      bucket: bucketOf(decision),
      lastStage: onSource.has(worst) ? "upstream" : lastStage,
      kafka: placeOf(record),
      records: own.length,
      batch: (decision.attempt ?? carrier.get(record))?.token ?? null,
      deadLetter: decision.letter
        ? { partition: decision.letter.dlqPartition, offset: String(decision.letter.dlqOffset) }
        : null,
      ...table,
      note: sentenceOf(decision),
    };
  });
}
