import type { InternalLog, MirrorReadings } from "@/lib/model/facts/mirror";
import type { Place } from "@/lib/model/facts/records";
import { mapObserved, type Observed, valueOf } from "@/lib/model/observed";
import type { Stored } from "@/lib/model/run";

const counted = <T>(log: Observed<InternalLog<T>>): Observed<object> =>
  mapObserved(log, ({ entries, ...rest }) => ({ ...rest, entryCount: entries.length }));

/** In place of the readings that hold something for each record. */
export function storedMirrorFacts({ mirrorRecords, checkpoints, offsetSyncs }: MirrorReadings): object {
  return {
    mirrorRecords: mapObserved(mirrorRecords, ({ floors, shortfall }) => ({ floors, shortfall })),
    checkpoints: counted(checkpoints),
    offsetSyncs: counted(offsetSyncs),
  };
}

/** From a run's stored facts: whether a place on the mirror's source was in its window. */
export function sourceWindowIn(stored: unknown): (place: Place) => boolean {
  const { mirrorSource } = stored as Stored<Pick<MirrorReadings, "mirrorSource">>;
  const windows = valueOf(mirrorSource)?.bounds.partitions ?? [];
  return ({ partition, offset }) =>
    windows.some(
      (own) => own.partition === partition && BigInt(own.windowStart) <= offset && offset < BigInt(own.windowEnd),
    );
}
