import { eventTimeMs } from "@/lib/kafka/identity/event-time";
import { textFor } from "@/lib/kafka/identity/id-columns";
import { requireWhole } from "@/lib/kafka/topic/collect-records";
import { readingOf } from "@/lib/kafka/topic/describe-record";
import type { Facts } from "@/lib/model/facts";
import { evidenceOf, observed, valueOf } from "@/lib/model/observed";
import type { FieldMapping } from "@/lib/model/pipeline";
import { maxOffset, minOffset, sizeOf, type Span } from "@/lib/model/span";
import { instantOf } from "@/lib/wording/time";
import type { TableCollection } from "../client/session";
import { Figure } from "./figure";

/** A producer's clock can be this far behind the one that timed the event. */
const EARLY_MS = 5 * 60_000;

/** The config's event time, where that is the one which the figure goes by. */
export const goesByEventTime = ({ scope: { eventTime } }: TableCollection, { time }: Figure): boolean =>
  eventTime !== null && (time.columns.includes(eventTime.column) || time.fields.includes(eventTime.field ?? ""));

/**
 * A report goes by when things happened, and Kafka by when they were sent. This widens the window to the records of its
 * period that were sent outside it, as far on as a run may hold records.
 */
export async function takeInLateRecords(collection: TableCollection): Promise<Partial<Facts>> {
  const { scope, facts, topic, decoder, recorder } = collection;
  const figure = scope.reconcile && valueOf(await Figure.of(collection, scope.reconcile));
  if (!figure || !topic || !facts.bounds.ok) return {};
  const mappings: Pick<FieldMapping, "from" | "field">[] =
    scope.eventTime && goesByEventTime(collection, figure)
      ? [scope.eventTime]
      : figure.time.fields.map((field) => ({ from: "value", field }));
  if (mappings.length === 0) return {};
  const earlier = recorder.unkept(await topic.bounds(Math.max(0, scope.fromMs - EARLY_MS), scope.fromMs));
  const partitions = facts.bounds.value.partitions.map((own) => ({ ...own }));
  const share = BigInt(Math.ceil(scope.limits.maxRecords / Math.max(1, partitions.length)));
  const spans = partitions.map(({ partition, windowStart, windowEnd, highWatermark }): [number, Span[]] => {
    const start = valueOf(earlier)?.partitions.find((own) => own.partition === partition)?.windowStart ?? windowStart;
    const around = [
      { start: maxOffset(start, windowStart - share), end: windowStart },
      { start: windowEnd, end: minOffset(highWatermark, windowEnd + share) },
    ];
    return [partition, around.filter(sizeOf)];
  });
  if (spans.every(([, own]) => own.length === 0)) return {};
  const byPartition = new Map(partitions.map((own) => [own.partition, own]));
  const read = await topic.read({
    title: "Records of the period that were sent outside it",
    spans: new Map(spans.filter(([, own]) => own.length > 0)),
    columns: ["partition", "offset", "sent", "event time"],
    prepare: decoder.prepare,
    visit: (record) => {
      const [reading, own] = [readingOf(collection, record), byPartition.get(record.partition)];
      const text = mappings.map((mapping) => textFor(reading.at(mapping), "time")).find((one) => one !== null);
      const eventMs = text === undefined ? null : eventTimeMs(text, scope.timezone);
      if (!own || eventMs === null || eventMs < scope.fromMs || eventMs >= scope.toMs) return null;
      own.windowStart = minOffset(own.windowStart, record.offset);
      own.windowEnd = maxOffset(own.windowEnd, record.offset + 1n);
      own.extended = true;
      return () => [record.partition, record.offset, ...[record.timestampMs, eventMs].map((ms) => instantOf(ms))];
    },
  });
  const whole = requireWhole(read, "Check that the brokers are up, then run again.");
  return {
    bounds: whole.ok ? observed({ ...facts.bounds.value, partitions }, evidenceOf(facts.bounds, whole)) : whole,
  };
}
