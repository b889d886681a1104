import { isMissing, missingIn } from "@/lib/model/accounting";
import { greatest, groupBy, sumOf } from "@/lib/model/grouping";
import type { PlanRecord } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { overlapping } from "@/lib/model/span";
import { indexed, placed, without, type RunSegment, type SegmentIndex } from "./segments";

// A replay that fails leaves a second missing record for one row, often in another run's window.

/** A missing record that a plan names. */
interface Named extends Pick<PlanRecord, "digest" | "eventTime"> {
  id: string;
  log: string;
  offset: string;
}

interface Sorted {
  run: Run;
  /** The same bytes are missing at an earlier place. */
  repeats: Named[];
  /** The same id and time are, and a run that masks fields or is from an older release does not say what bytes. */
  alike: Named[];
  others: Named[];
  unnamed: number;
}

/** Finds a segment's pieces, of one record each, that lie at these places. */
function piecesAt(places: Named[]): (segment: RunSegment) => RunSegment[] {
  const offsets = groupBy(
    places.map(({ log, offset }) => ({ log, start: BigInt(offset), end: BigInt(offset) + 1n })),
    ({ log }) => log,
  );
  return (segment) =>
    overlapping(offsets.get(`${segment.topic}/${segment.partition}`) ?? [], segment).map(({ start, end }) => ({
      ...segment,
      start,
      end,
      records: 1,
    }));
}

/** What the runs of earlier windows named. */
type Seen = Record<"places" | "bytes" | "events" | "eventsWithoutBytes", Set<string>>;

function sorted(run: Run, seen: Seen): Sorted {
  const { records = [], recordsComplete } = run.plan ?? {};
  const unnamed = recordsComplete === false ? missingIn(run.accounting) - records.length : 0;
  const own: Sorted = { run, repeats: [], alike: [], others: [], unnamed };
  for (const { topic = run.offsetMap[0]?.topic, id, partition, offset, digest, eventTime, source } of records) {
    // What is copied from a database does not pass through the topic again.
    if (id === null || offset === null || source === "database") continue;
    const record = { id: `${topic}/${id}`, log: `${topic}/${partition}`, offset, digest, eventTime };
    const events = digest === undefined ? seen.events : seen.eventsWithoutBytes;
    const isAlike = events.has(`${record.id} ${eventTime}`) || events.has(`${record.id} undefined`);
    if (seen.places.has(`${record.log}/${offset}`)) own.others.push(record);
    else if (seen.bytes.has(`${record.id} ${digest}`)) own.repeats.push(record);
    else (isAlike ? own.alike : own.others).push(record);
  }
  for (const { id, log, offset, digest, eventTime } of own.others) {
    seen.places.add(`${log}/${offset}`);
    seen.events.add(`${id} ${eventTime}`);
    if (digest === undefined) seen.eventsWithoutBytes.add(`${id} ${eventTime}`);
    else seen.bytes.add(`${id} ${digest}`);
  }
  return own;
}

/**
 * A plan names only so many records, so either of two may be unnamed. This finds those of a run's segment that can be such
 * replays: with an old event time, or beside others that are seen to be. No more are than went missing before.
 */
function unmatchedReplays(own: Sorted, all: Sorted[]): (segment: RunSegment) => RunSegment[] {
  const before = all.filter(({ run }) => Date.parse(run.window.to) <= Date.parse(own.run.window.from));
  const matched = ({ repeats, alike }: Sorted): number => repeats.length + alike.length;
  const unnamedBefore = sumOf(before, ({ unnamed }) => unnamed);
  const unmatched = sumOf(before, (one) => missingIn(one.run.accounting) - matched(one)) - matched(own);
  let room = Math.min(unmatched, unnamedBefore + own.unnamed);
  if (room <= 0) return () => [];
  const endMs = greatest(before.map(({ run }) => Date.parse(run.window.to))) ?? 0;
  const suspects = unnamedBefore > 0 ? own.others : [];
  const old = piecesAt(suspects.filter(({ eventTime = "" }) => Date.parse(eventTime) < endMs));
  const fresh = piecesAt(
    own.others.filter(({ eventTime = "" }) => unnamedBefore === 0 || Date.parse(eventTime) >= endMs),
  );
  const isReplayed = all.some((one) => matched(one) > 0);
  return (segment) =>
    (isReplayed ? without(segment, fresh(segment)) : old(segment)).flatMap((piece) => {
      const records = Math.min(piece.records, room);
      room -= records;
      return records > 0 ? [{ ...piece, end: piece.end - BigInt(piece.records - records), records }] : [];
    });
}

/** Each run's segments, less the missing records that repeat another. Those that may are undecided. */
export function withoutFailedReplays(runs: readonly Run[]): SegmentIndex[] {
  if (runs.length === 1) return [...placed(runs)];
  const seen: Seen = { places: new Set(), bytes: new Set(), events: new Set(), eventsWithoutBytes: new Set() };
  const all = runs
    .toSorted((a, b) => Date.parse(a.window.from) - Date.parse(b.window.from))
    .map((run) => sorted(run, seen));
  return placed(runs).map((index, at) => {
    const own = all.find(({ run }) => run === runs[at]);
    if (!own || all.every(({ repeats, alike, unnamed }) => repeats.length + alike.length + unnamed === 0)) return index;
    const [repeatsIn, alikeIn, unmatchedIn] = [piecesAt(own.repeats), piecesAt(own.alike), unmatchedReplays(own, all)];
    return indexed(
      index.segments.flatMap((segment) => {
        if (!isMissing(segment.bucket)) return [segment];
        const [repeats, alike] = [repeatsIn(segment), alikeIn(segment)];
        const undecided = [...alike, ...without(segment, [...repeats, ...alike]).flatMap(unmatchedIn)];
        return [
          ...without(segment, [...repeats, ...undecided]),
          ...undecided.map((piece) => ({ ...piece, bucket: "unknown" as const })),
        ];
      }),
    );
  });
}
