import type { InternalLog, MirrorReadings } from "@/lib/model/facts/mirror";
import { mapObserved, type Observed } from "@/lib/model/observed";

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
