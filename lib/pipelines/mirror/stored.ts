import { z } from "zod";
import type { InternalLog, MirrorReadings } from "@/lib/model/facts/mirror";
import type { Place } from "@/lib/model/facts/records";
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

const windowSchema = z.object({ partition: z.number(), windowStart: z.coerce.bigint(), windowEnd: z.coerce.bigint() });
const sourceSchema = z.object({
  mirrorSource: z.object({ value: z.object({ bounds: z.object({ partitions: z.array(windowSchema) }) }) }),
});

/** From a run's stored facts: whether a place on the mirror's source was in its window. */
export function sourceWindowIn(stored: unknown): (place: Place) => boolean {
  const windows = sourceSchema.safeParse(stored).data?.mirrorSource.value.bounds.partitions ?? [];
  return ({ partition, offset }) =>
    windows.some((own) => own.partition === partition && own.windowStart <= offset && offset < own.windowEnd);
}
