import type { DeadLetter, DeadLetters, TopicRecord } from "@/lib/model/facts/records";
import { groupBy } from "@/lib/model/grouping";
import { firstIndex } from "@/lib/model/span";

type Letterable = Pick<TopicRecord, "partition" | "offset" | "timestampMs">;

const UNNAMED = "";
const keyOfLetter = ({ origin }: DeadLetter): string => (origin ? `${origin.partition}:${origin.offset}` : UNNAMED);

/** Finds a record's dead letter: by the context headers, or else by the key and value that it keeps. */
export class DeadLetterIndex {
  readonly #byOrigin: Map<number | undefined, DeadLetter[]>;
  readonly #byKey: Map<string, Map<number, DeadLetter[]>>;

  constructor(deadLetters: DeadLetters | null) {
    const letters = deadLetters?.letters ?? [];
    this.#byOrigin = groupBy(letters, (letter) => letter.origin?.partition);
    this.#byKey = new Map(
      [...groupBy(letters, keyOfLetter)].map(([key, own]) => [
        key,
        groupBy(
          own.toSorted((a, b) => a.timestampMs - b.timestampMs),
          ({ digest }) => digest,
        ),
      ]),
    );
  }

  /**
   * The content has to agree in either case: after a topic is recreated, old letters name the new records' offsets.
   * `digest` is asked only where a letter could fit.
   */
  of({ partition, offset, timestampMs }: Letterable, digest: () => number): DeadLetter | null {
    if (this.#byKey.size === 0) return null;
    const under = (key: string): DeadLetter[] => this.#byKey.get(key)?.get(digest()) ?? [];
    const named = under(`${partition}:${offset}`).at(-1);
    if (named) return named;
    // A letter keeps its record's timestamp. It gets a later one if the record has none, or its own topic stamps it.
    const unnamed = under(UNNAMED);
    return unnamed[firstIndex(unnamed, (letter) => letter.timestampMs >= timestampMs)] ?? null;
  }

  /** The letters whose headers name an offset of the partition, by that offset. */
  fromPartition(partition: number): Map<bigint, DeadLetter> {
    return new Map((this.#byOrigin.get(partition) ?? []).map((letter) => [letter.origin?.offset ?? -1n, letter]));
  }
}
