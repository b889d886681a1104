import { positionIn } from "@/lib/diagnosis/consumer-position";
import { isSentAgain } from "@/lib/diagnosis/repeats";
import { isReplayable, showsReplays } from "@/lib/diagnosis/replays";
import { tally, type Entry } from "@/lib/diagnosis/tally";
import { allRecords, type Place, type Replays, type SavedDigest, type TopicRecord } from "@/lib/model/facts/records";
import { byPartition, groupBy } from "@/lib/model/grouping";
import { mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import { scanLimitOf } from "@/lib/model/pipeline";
import { maxOffset, sizeOf, spanAt } from "@/lib/model/span";
import type { Collection } from "../collection";
import { readRecords, type Spans } from "./collect-records";

const MOST_SEARCHED = 50_000;

/** From where a copy could be unaccounted for, to the end of the log. A replay is most likely to be near that end. */
function spansToSearch(
  { facts }: Collection,
  missing: Map<number, Entry[]>,
  most: number,
): { spans: Spans; whole: boolean } {
  const spans: Spans = new Map();
  let whole = true;
  for (const { partition, logStart, windowStart, highWatermark: end } of valueOf(facts.bounds)?.partitions ?? []) {
    const own = missing.get(partition);
    if (!own) continue;
    const byId = own.every(({ ruling }) => showsReplays(ruling, facts));
    const wanted = maxOffset(logStart, byId ? (positionIn(partition, facts) ?? windowStart) : windowStart);
    const start = maxOffset(wanted, end - BigInt(Math.ceil(most / missing.size)));
    whole &&= start === wanted;
    if (sizeOf({ start, end }) > 0) spans.set(partition, [{ start, end }]);
  }
  return { spans, whole };
}

/** With no id, a suspect that was mended is known by its key, if keys are unique or it lies beside a neighbour's copy. */
function mendedCopies(
  suspect: TopicRecord,
  sameKey: TopicRecord[],
  copiesAt: (offset: bigint) => Place[],
  uniqueKeys: boolean,
): Place[] {
  const isBeside = (later: TopicRecord, step: bigint): boolean =>
    copiesAt(suspect.offset + step).some(({ offset }) => offset === later.offset + step);
  const named = uniqueKeys && typeof suspect.preview?.key === "string";
  return sameKey.filter(
    (later) => later.offset > suspect.offset && (named || isBeside(later, -1n) || isBeside(later, 1n)),
  );
}

function copiesIn(found: TopicRecord[], missing: Entry[], saved: SavedDigest[], uniqueKeys: boolean): Replays["found"] {
  const [byDigest, byId] = [groupBy(found, ({ digest }) => digest), groupBy(found, ({ id }) => id)];
  const after = ({ offset }: Place, among: TopicRecord[] = []) => among.filter((other) => other.offset > offset);
  const records = missing.flatMap(({ record }) => record ?? []);
  const copies = new Map<bigint, Place[]>();
  const add = ({ offset }: Place, more: Place[]): void => {
    if (more.length > 0) copies.set(offset, [...(copies.get(offset) ?? []), ...more]);
  };
  for (const record of records) {
    // Bytes that had arrived before they went missing are ones that the topic repeats as a matter of course.
    const first = byDigest.get(record.digest)?.[0];
    const isUsual = first !== undefined && first.offset < record.offset && !spanAt(missing, first.offset);
    if (record.id !== null)
      add(
        record,
        after(record, byId.get(record.id)).filter((later) => isSentAgain(record, later)),
      );
    else if (!isUsual) add(record, after(record, byDigest.get(record.digest)));
  }
  const byKey = groupBy(found, ({ preview }) => preview?.key);
  for (const record of records.filter(({ id, misfit }) => id === null && misfit)) {
    add(
      record,
      mendedCopies(record, byKey.get(record.preview?.key) ?? [], (offset) => copies.get(offset) ?? [], uniqueKeys),
    );
  }
  for (const own of saved) add(own, after(own, byDigest.get(own.digest)));
  const partition = missing[0]?.partition ?? 0;
  return [...copies].map(([offset, all]) => ({
    partition,
    offset,
    copies: all.map((copy) => ({ partition, offset: copy.offset })),
  }));
}

/** Looks for later copies of the missing records. A run that checks a replay before it is sent looks much further. */
export async function collectReplays(
  collection: Collection,
  saved: SavedDigest[] | undefined,
): Promise<Observed<Replays>> {
  const { scope, facts } = collection;
  const entries = tally(scope, facts).entries.filter(isReplayable);
  if (entries.length === 0) return observed({ found: [], whole: true }, []);
  const missing = byPartition(entries);
  const { spans, whole } = spansToSearch(
    collection,
    missing,
    saved ? scanLimitOf(scope.limits) : Math.min(MOST_SEARCHED, scope.limits.maxRecords),
  );
  const records = entries.flatMap(({ record }) => record ?? []);
  const digests = new Set([...records, ...(saved ?? [])].map(({ digest }) => digest));
  const suspects = records.filter(({ misfit }) => misfit);
  const names = new Set(suspects.map(({ id, preview }) => id ?? preview?.key));
  const read = await readRecords(
    collection,
    "Replays",
    spans,
    null,
    ({ digest, id, preview, aborted }) =>
      !aborted && (digests.has(digest) || (suspects.length > 0 && names.has(id ?? preview?.key))),
  );
  const keys = allRecords(facts.records).flatMap(({ preview }) => preview?.key ?? []);
  const uniqueKeys = new Set(keys).size >= 0.9 * keys.length;
  const [later, savedIn] = [byPartition(allRecords(read)), byPartition(saved)];
  return mapObserved(read, ({ shortfall }) => ({
    found: [...missing].flatMap(([partition, own]) =>
      copiesIn(later.get(partition) ?? [], own, savedIn.get(partition) ?? [], uniqueKeys),
    ),
    whole: whole && shortfall === null,
  }));
}
