import { listedAs, type Case } from "@/lib/diagnosis/case";
import { isDelayed } from "@/lib/diagnosis/delay";
import { offsetsOf } from "@/lib/diagnosis/presentation";
import { expiryMs, needsReplay, sourceOf } from "@/lib/diagnosis/recovery";
import { bucketOf } from "@/lib/diagnosis/ruling";
import { joined } from "@/lib/diagnosis/segments";
import type { Entry } from "@/lib/diagnosis/tally";
import { suspectsAmong } from "@/lib/diagnosis/triage";
import type { TopicRecord } from "@/lib/model/facts/records";
import { groupBy, sumOf } from "@/lib/model/grouping";

import type { Plan, PlanRange, PlanRecord } from "@/lib/model/plan";
import { sizeOf } from "@/lib/model/span";
import type { Stage } from "@/lib/model/stage";
import { ongoingOf } from "./ongoing";
import { stepsOf } from "./steps";
import { doNotReplay, repeatHazards, replayHazards } from "./warnings";

const MOST_RECORDS = 100_000;
const MOST_SUSPECTS = 200;

function rangesOf({ segments, facts }: Case): PlanRange[] {
  return joined(segments, (a, b) => a.bucket === b.bucket && sourceOf(a) === sourceOf(b))
    .filter(({ bucket }) => needsReplay(bucket))
    .map((segment) => {
      const { partition, bucket, records } = segment;
      const untilMs = expiryMs(segment, facts);
      const until = untilMs === null ? null : new Date(untilMs).toISOString();
      return {
        topic: facts.target.topic ?? "",
        partition,
        ...offsetsOf(segment),
        bucket,
        records,
        source: sourceOf(segment),
        until,
      };
    });
}

/** A replay that failed, or a producer's retry, leaves two missing copies of one record. Only the last is sent. */
function withoutCopies(entries: Entry[]): Entry[] {
  const records = entries.flatMap(({ record }) => (record && record.id !== null ? [record] : []));
  const copies = new Set<TopicRecord | null>();
  for (const same of groupBy(records, (record) => record.id).values()) {
    const contents = new Set<number>();
    const times = new Set<number | null>();
    for (const record of same.toSorted((a, b) => a.timestampMs - b.timestampMs).toReversed()) {
      const mendedLater =
        contents.size > 0 && (record.eventMs === null ? record.misfit !== null : times.has(record.eventMs));
      if (contents.has(record.digest) || mendedLater) copies.add(record);
      contents.add(record.digest);
      times.add(record.eventMs);
    }
  }
  return entries.filter(({ record }) => !copies.has(record));
}

/** What to do about the missing records. Null where none is missing and nothing invites a harmful replay. */
export function planOf(investigated: Case, stages: Stage[]): Plan | null {
  const { entries, facts, accounting } = investigated;
  const missing = entries.filter(({ ruling }) => needsReplay(bucketOf(ruling)));
  const neverProduced = accounting?.neverProduced ?? 0;
  const cautions = doNotReplay(investigated, isDelayed(investigated));
  if (missing.length + neverProduced + cautions.length === 0) return null;

  const sourceFor = ({ record, ruling }: Entry): PlanRecord["source"] =>
    sourceOf({ bucket: bucketOf(ruling), firstMs: record?.timestampMs ?? null });
  const inKafka = missing.filter((entry) => sourceFor(entry) !== "upstream");
  const replayable = withoutCopies(inKafka);
  const copies = inKafka.length - replayable.length;
  const total = sumOf(missing, sizeOf) + neverProduced - copies;
  const unsent = listedAs(facts, "missing");
  const records: PlanRecord[] = [
    ...replayable.slice(0, MOST_RECORDS).map((entry) => ({
      id: entry.record?.id ?? null,
      partition: entry.partition,
      offset: String(entry.start),
      bucket: bucketOf(entry.ruling),
      source: sourceFor(entry),
    })),
    ...unsent.map(
      ({ shown }) =>
        ({ id: shown, partition: null, offset: null, bucket: "neverProduced", source: "upstream" }) as const,
    ),
  ].slice(0, MOST_RECORDS);
  return {
    ongoing: ongoingOf(investigated),
    ranges: rangesOf(investigated),
    records,
    recordsComplete: records.length === total,
    suspects: suspectsAmong(replayable, MOST_SUSPECTS),
    steps: stepsOf(investigated, stages, replayable, total - replayable.length),
    warnings: [
      ...cautions,
      ...repeatHazards(investigated, replayable, copies),
      ...replayHazards(investigated, replayable),
    ],
  };
}
