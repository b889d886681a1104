import type { DeadLetter, DeadLetters, TopicRecord } from "@/lib/model/facts/records";
import { groupBy } from "@/lib/model/grouping";

type Letterable = Pick<TopicRecord, "partition" | "offset" | "timestampMs">;

// A letter that names its record may have a timestamp of its own. One that does not has kept the record's.
const keyOfLetter = ({ origin, timestampMs }: DeadLetter): string =>
  origin ? `${origin.partition}:${origin.offset}` : String(timestampMs);

/** Finds a record's dead letter: by the context headers, or else by the timestamp, key and value that it keeps. */
export class DeadLetterIndex {
  readonly #byOrigin: Map<number | undefined, DeadLetter[]>;
  readonly #byKey: Map<string, Map<number, DeadLetter>>;

  constructor(deadLetters: DeadLetters | null) {
    const letters = deadLetters?.letters ?? [];
    this.#byOrigin = groupBy(letters, (letter) => letter.origin?.partition);
    this.#byKey = new Map(
      [...groupBy(letters, keyOfLetter)].map(([key, own]) => [key, new Map(own.map((one) => [one.digest, one]))]),
    );
  }

  /**
   * The content has to agree in either case: after a topic is recreated, old letters name the new records' offsets.
   * `digest` is asked only where a letter could fit.
   */
  of({ partition, offset, timestampMs }: Letterable, digest: () => number): DeadLetter | null {
    if (this.#byKey.size === 0) return null;
    const under = (key: string): DeadLetter | undefined => this.#byKey.get(key)?.get(digest());
    return under(`${partition}:${offset}`) ?? under(String(timestampMs)) ?? null;
  }

  /** The letters whose headers name an offset of the partition, by that offset. */
  fromPartition(partition: number): Map<bigint, DeadLetter> {
    return new Map((this.#byOrigin.get(partition) ?? []).map((letter) => [letter.origin?.offset ?? -1n, letter]));
  }
}
