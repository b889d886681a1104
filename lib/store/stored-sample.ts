import { z } from "zod";
import type { EarlierSample } from "@/lib/model/facts/brokers";
import { offsetSchema } from "@/lib/model/offset-map";

const offset = offsetSchema.transform(BigInt);
const read = <Shape extends z.ZodRawShape>(shape: Shape) => z.object({ value: z.object(shape) });

const cut = z.object({
  partition: z.number(),
  at: offset,
  reached: offset,
  run: z.string().nullable(),
  noticedMs: z.number(),
  fresh: z.boolean(),
});

const basisSchema = z.object({
  scope: z.object({ brokers: z.string() }),
  facts: z.object({
    nowMs: z.number(),
    target: z.object({ topic: z.string() }),
    layout: read({ clusterId: z.string().optional() }),
    bounds: read({
      partitions: z.array(z.object({ partition: z.number(), highWatermark: offset })),
      unreadable: z.array(z.unknown()),
    }),
    lineage: read({
      topicId: z.string().nullable(),
      terms: z.array(z.object({ partition: z.number(), epoch: z.number(), end: offset })),
    })
      .nullable()
      .catch(null),
    // Absent in runs of older versions, and null where the comparison failed.
    logHistory: read({ cuts: z.array(cut), replacedAfterMs: z.number().nullable() })
      .nullish()
      .catch(null),
  }),
});

/** From a snapshot's scope and facts, of any version. Null where the run could not read the topic. */
export function sampleIn(run: string, basis: unknown): EarlierSample | null {
  const parsed = basisSchema.safeParse(basis);
  if (!parsed.success) return null;
  const { nowMs, target, layout, bounds, lineage, logHistory } = parsed.data.facts;
  const terms = new Map(lineage?.value.terms.map((term) => [term.partition, term]));
  return {
    run,
    atMs: nowMs,
    brokers: parsed.data.scope.brokers.split(","),
    topic: target.topic,
    clusterId: layout.value.clusterId ?? null,
    topicId: lineage?.value.topicId ?? null,
    ends: bounds.value.partitions.map(({ partition, highWatermark }) => {
      const term = terms.get(partition);
      // A broker with old metadata names an epoch that had already ended, and that would later pass for a cut.
      return { partition, highWatermark, epoch: term && term.end >= highWatermark ? term.epoch : null };
    }),
    history: logHistory?.value ?? null,
    whole: bounds.value.unreadable.length === 0 && logHistory !== null,
  };
}
