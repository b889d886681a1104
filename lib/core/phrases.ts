import { distinct, groupBy } from "@/lib/model/grouping";
import { unite, type Span } from "@/lib/model/span";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import { formatInstant } from "@/lib/wording/time";
import type { Case } from "./case";
import { batchStartOf, errorBehind } from "./classification";
import { kindOfCause } from "./error-kinds";
import type { Reason } from "./reasons";
import { recoveryOf } from "./recovery";
import { recordsIn, type Segment } from "./segments";

export function withReason({ segments }: Case, ...reasons: Reason[]): Segment[] {
  return segments.filter((segment) => reasons.includes(segment.reason));
}

export const countOf = (segments: Segment[]): string => plural(recordsIn(segments), segments[0]?.unit ?? "record");

/** "1 record was" or "3 records were". */
export function subject(segments: Segment[], one: string, many: string): string {
  return `${countOf(segments)} ${agree(recordsIn(segments), one, many)}`;
}

export const batchesIn = (segments: Segment[]): number =>
  distinct(segments.map((segment) => `${segment.partition} ${batchStartOf(segment) ?? segment.start}`)).length;

export const batches = (segments: Segment[]): string => plural(batchesIn(segments), "batch", "batches");

export function partitionsPhrase(partitions: (number | { partition: number })[]): string {
  const sorted = distinct(partitions.map((one) => (typeof one === "number" ? one : one.partition))).sort(
    (a, b) => a - b,
  );
  return `${agree(sorted.length, "partition", "partitions")} ${listed(sorted, 12)}`;
}

/** "partition 2, offsets 5 to 7; partition 3, offset 9", cut short past a few. */
export function offsetsPhrase(spans: (Span & { partition: number })[]): string {
  const phrases = [...groupBy(spans, (span) => span.partition)].flatMap(([partition, own]) =>
    unite(own).map(
      ({ start, end }) =>
        `partition ${partition}, ${end - start === 1n ? `offset ${start}` : `offsets ${start} to ${end - 1n}`}`,
    ),
  );
  const more = phrases.length - 4;
  return phrases.slice(0, 4).join("; ") + (more > 0 ? `; and ${plural(more, "more range")}` : "");
}

export function timePhrase({ scope }: Case, at: number | string, seconds = false): string {
  return `${formatInstant(at, scope.timezone, { seconds })} ${scope.timezone}`;
}

/** Whether, and until when, Kafka still has the records. */
export function replayPhrase(investigated: Case, segments: Segment[]): string {
  const recovery = recoveryOf(segments, investigated.facts);
  if (!recovery?.recoverable) return "Kafka no longer holds them, so they have to come from upstream again.";
  const which = recovery.unrecoverable > 0 ? `${formatCount(recovery.recoverable)} of them are` : "They are";
  return recovery.until
    ? `${which} recoverable from Kafka until about ${timePhrase(investigated, recovery.until)}.`
    : `${which} still recoverable from Kafka.`;
}

/** Text from outside, set as code. */
export const code = (text: string): string => `\`${text.replaceAll("`", "'")}\``;

/** The distinct errors behind some segments, as a sentence to append. */
export function causesPhrase(segments: Segment[]): string {
  const causes = segments.flatMap((segment) => errorBehind(segment) ?? []);
  const kinds = [...groupBy(causes, kindOfCause).values()].flatMap((same) => same[0] ?? []);
  return kinds.length === 0 ? "" : ` The cause: ${listed(kinds.map(code), 2)}.`;
}
