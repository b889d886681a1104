import type { DeadLetter, DeadLetters, TopicRecord } from "@/lib/model/facts/records";
import { groupBy } from "@/lib/model/grouping";

const contentOf = (item: { timestampMs: number; digest: number }): string => `${item.timestampMs} ${item.digest}`;

/** Finds a record's dead letter: by the context headers, or else by the timestamp, key and value that it keeps. */
export class DeadLetterIndex {
  readonly #byOrigin: Map<number | undefined, DeadLetter[]>;
  readonly #byContent: Map<string, DeadLetter[]>;

  constructor(deadLetters: DeadLetters | null) {
    this.#byOrigin = groupBy(deadLetters?.letters ?? [], (letter) => letter.origin?.partition);
    this.#byContent = groupBy(deadLetters?.letters ?? [], contentOf);
  }

  // The content has to agree in either case: after a topic is recreated, old letters name the new records' offsets.
  of(record: Pick<TopicRecord, "partition" | "offset" | "timestampMs" | "digest">): DeadLetter | null {
    if (this.#byContent.size === 0) return null;
    const fits = ({ origin }: DeadLetter): boolean =>
      origin === null || (origin.partition === record.partition && origin.offset === record.offset);
    return this.#byContent.get(contentOf(record))?.findLast(fits) ?? null;
  }

  /** The letters whose headers name an offset of the partition, by that offset. */
  fromPartition(partition: number): Map<bigint, DeadLetter> {
    return new Map((this.#byOrigin.get(partition) ?? []).map((letter) => [letter.origin?.offset ?? -1n, letter]));
  }
}
