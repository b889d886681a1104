import { positionIn } from "@/lib/diagnosis/consumer-position";
import { isSentAgain } from "@/lib/diagnosis/repeats";
import { isReplayable, showsReplays } from "@/lib/diagnosis/replays";
import type { Entry } from "@/lib/diagnosis/ruling";
import { tally } from "@/lib/diagnosis/tally";
import { allRecords, type Place, type Replays, type SavedDigest, type TopicRecord } from "@/lib/model/facts/records";
import { byPartition, groupBy } from "@/lib/model/grouping";
import { mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import { scanLimitOf } from "@/lib/model/pipeline";
import { spanAt } from "@/lib/model/span";
import type { Collection } from "../collection";
import { readNewest } from "./collect-records";

/** From where a copy could be unaccounted for. */
function searchStarts({ scope, facts }: Collection, missing: Map<number, Entry[]>): Map<number, bigint> {
  const starts = (valueOf(facts.bounds)?.partitions ?? []).flatMap(({ partition, windowStart }) => {
    const shown = missing
      .get(partition)
      ?.every(({ ruling }) => showsReplays(ruling, facts) && scope.connector !== null);
    return shown === undefined
      ? []
      : [[partition, (shown ? positionIn(partition, facts) : null) ?? windowStart] as const];
  });
  return new Map(starts);
}

/** With no id, a suspect that was mended is known by its key, if keys are unique or it lies beside a neighbour's copy. */
function mendedCopies(
  suspect: TopicRecord,
  sameKey: TopicRecord[],
  copiesAt: (offset: bigint) => Place[],
  uniqueKeys: boolean,
): TopicRecord[] {
  const isBeside = (later: TopicRecord, step: bigint): boolean =>
    copiesAt(suspect.offset + step).some(({ offset }) => offset === later.offset + step);
  const named = uniqueKeys && typeof suspect.preview?.key === "string";
  return sameKey.filter(
    (later) => later.offset > suspect.offset && (named || isBeside(later, -1n) || isBeside(later, 1n)),
  );
}

function copiesIn(
  found: TopicRecord[],
  missing: Entry[],
  saved: SavedDigest[],
  neighbours: TopicRecord[],
  uniqueKeys: boolean,
): Replays["found"] {
  const [byDigest, byId] = [groupBy(found, ({ digest }) => digest), groupBy(found, ({ id }) => id)];
  const after = ({ offset }: Place, among: TopicRecord[] = []) => among.filter((other) => other.offset > offset);
  const records = missing.flatMap(({ record }) => record ?? []);
  const copies = new Map<bigint, TopicRecord[]>();
  const add = ({ offset }: Place, more: TopicRecord[]): void => {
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
  const digestAt = new Map(neighbours.map(({ offset, digest }) => [offset, digest]));
  const byKey = groupBy(found, ({ preview }) => preview?.key);
  for (const record of records.filter(({ id, misfit }) => id === null && misfit)) {
    add(
      record,
      mendedCopies(
        record,
        byKey.get(record.preview?.key) ?? [],
        (offset) => byDigest.get(digestAt.get(offset) ?? NaN) ?? [],
        uniqueKeys,
      ),
    );
  }
  for (const own of saved) add(own, after(own, byDigest.get(own.digest)));
  const partition = missing[0]?.partition ?? 0;
  return [...copies].map(([offset, all]) => ({
    partition,
    offset,
    copies: all.map((copy) => ({ partition, offset: copy.offset, timestampMs: copy.timestampMs })),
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
  const records = entries.flatMap(({ record }) => record ?? []);
  const suspects = records.filter(({ misfit }) => misfit);
  const places = new Set(
    suspects.flatMap(({ id, partition, offset }) =>
      id === null ? [-1n, 1n].map((step) => `${partition}:${offset + step}`) : [],
    ),
  );
  const neighbours =
    places.size === 0
      ? []
      : allRecords(facts.records).filter(({ partition, offset }) => places.has(`${partition}:${offset}`));
  const digests = new Set([...records, ...neighbours, ...(saved ?? [])].map(({ digest }) => digest));
  const names = new Set(suspects.map(({ id, preview }) => id ?? preview?.key));
  const isNamed = ({ id, preview }: TopicRecord): boolean => names.has(id) || names.has(preview?.key);
  const keeps = (record: TopicRecord): boolean => digests.has(record.digest) || isNamed(record);
  const { read, whole } = await readNewest(
    collection,
    "Replays",
    searchStarts(collection, missing),
    keeps,
    saved && scanLimitOf(scope.limits),
  );
  const keys = allRecords(facts.records).flatMap(({ preview }) => preview?.key ?? []);
  const uniqueKeys = new Set(keys).size >= 0.9 * keys.length;
  const [later, savedIn, beside] = [byPartition(allRecords(read)), byPartition(saved), byPartition(neighbours)];
  return mapObserved(read, () => ({
    found: [...missing].flatMap(([partition, own]) =>
      copiesIn(later.get(partition) ?? [], own, savedIn.get(partition) ?? [], beside.get(partition) ?? [], uniqueKeys),
    ),
    whole,
  }));
}
