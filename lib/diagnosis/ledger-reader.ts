import type { Facts } from "@/lib/model/facts";
import type { Attempt, WrittenRange } from "@/lib/model/facts/ledger";
import type { PartitionRecords, TopicRecord } from "@/lib/model/facts/records";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { firstIndex, spanAt, subtract, type Span } from "@/lib/model/span";
import { BatchJudge, type ExpectedRows, type LedgerWord } from "./batch-outcome";
import type { BlindSpot } from "./blind-spots";

const CLOCK_TOLERANCE_MS = 50;

const STRENGTH = ["written", "thinned", "queued", "short", "unwritten"];

export function recordsWithin(records: readonly TopicRecord[], span: Span): TopicRecord[] {
  return records.slice(
    firstIndex(records, (record) => record.offset >= span.start),
    firstIndex(records, (record) => record.offset >= span.end),
  );
}

const writtenTimes = (times: number): LedgerWord => ({
  says: "written",
  fate: "written",
  times,
  attempt: null,
  everyRecord: true,
  strayRows: 0,
});
const WRITTEN_ONCE = writtenTimes(1);

/** Answers, for any offset of one partition, what the ledger says of it. */
export class LedgerReader {
  readonly written: WrittenRange[];
  readonly attempts: Attempt[];
  /** Where watch saw every insert, whatever the logs have lost since. */
  readonly recalled: Span[];
  readonly #judge: BatchJudge;
  readonly #attemptsAt = new Map<bigint, Attempt[]>();
  readonly #judged = new Map<string, LedgerWord>();
  readonly #offsetsRestarted: boolean;

  constructor(
    facts: Facts,
    partition: number,
    private readonly read: PartitionRecords,
    private readonly blindSpotFor: (producedMs: number) => BlindSpot | null,
  ) {
    const ledger = valueOf(facts.ledger);
    this.written = ledger?.written.filter((range) => range.partition === partition) ?? [];
    this.attempts = ledger?.attempts.filter((attempt) => attempt.partition === partition) ?? [];
    this.recalled = valueOf(facts.recalled)?.whole.filter((span) => span.partition === partition) ?? [];
    this.#offsetsRestarted = ledger?.offsetsRestarted ?? false;
    this.#judge = new BatchJudge(facts);
    const doubtful = ledger?.doubtful.filter((span) => span.partition === partition) ?? [];
    for (const attempt of this.attempts) {
      for (const { offset } of recordsWithin(read.records, attempt)) {
        if (!spanAt(doubtful, offset)) continue;
        const known = this.#attemptsAt.get(offset);
        if (known) known.push(attempt);
        else this.#attemptsAt.set(offset, [attempt]);
      }
    }
  }

  wordOn(record: TopicRecord): LedgerWord {
    const attempts = this.#attemptsAt.get(record.offset);
    const word = attempts ? this.#weigh(attempts, record) : this.#fromRanges(record.offset);
    return this.#unlessBlind(word, record.offset, record.timestampMs);
  }

  /** For offsets whose records were not read, and which no attempt starts or ends within. */
  wordOnUnread(offset: bigint, producedMs: number): LedgerWord {
    const ranged = this.#fromRanges(offset);
    if (ranged.says === "written" && !this.#offsetsRestarted) return ranged;
    const attempts = this.attempts.filter((attempt) => attempt.start <= offset && offset < attempt.end);
    const [last] = attempts.slice(-1);
    if (last && this.#offsetsRestarted) {
      return this.#judge.inconclusive(
        last,
        "absent",
        "The topic's offsets started again, so a token may be of older records.",
      );
    }
    return this.#unlessBlind(last ? this.#combine(attempts) : ranged, offset, producedMs);
  }

  // Where the logs have holes, another insert may have written what the logged ones did not.
  #unlessBlind(word: LedgerWord, offset: bigint, producedMs: number): LedgerWord {
    if (word.says !== "short" && word.says !== "unwritten") return word;
    if (spanAt(this.recalled, offset)) return word.says === "short" ? word : { ...word, recalled: true };
    const blind = this.blindSpotFor(producedMs);
    if (!blind || (word.says === "unwritten" && word.blind?.kind === "async")) return word;
    return { says: "unwritten", attempt: word.attempt, fate: word.attempt ? word.fate : "absent", blind };
  }

  #fromRanges(offset: bigint): LedgerWord {
    const range = spanAt(this.written, offset);
    if (range) return range.times === 1 ? WRITTEN_ONCE : writtenTimes(range.times);
    return { says: "unwritten", attempt: null, fate: "never-sent", blind: null };
  }

  // An insert that is older than the record was of another record at this offset, in an earlier life of the topic.
  // Or the producer's clock runs ahead, so it is set aside only where something else points the same way.
  #weigh(attempts: Attempt[], record: TopicRecord): LedgerWord {
    const fresh = attempts.filter((attempt) => attempt.startedMs >= record.timestampMs - CLOCK_TOLERANCE_MS);
    const [last] = fresh.slice(-1);
    if (fresh.length === attempts.length || (!last && !this.#offsetsRestarted)) return this.#combine(attempts);
    if (!last) return { says: "unwritten", attempt: null, fate: "never-sent", blind: null };

    const word = this.#combine(fresh);
    const older = attempts.filter((attempt) => !fresh.includes(attempt) && attempt.partRows > 0);
    if (word.says !== "unwritten" || older.length === 0) return word;
    const otherData = last.deduplicatedRows > 0 && older.every((attempt) => attempt.partBytes !== last.partBytes);
    if (this.#offsetsRestarted || otherData) return word.fate === "old-token" ? { ...word, blind: null } : word;
    const reason =
      "The only insert that wrote these offsets is older than the records, so the topic may have been recreated.";
    return this.#judge.inconclusive(last, word.fate, reason);
  }

  #combine(attempts: Attempt[]): LedgerWord {
    const key = attempts.map((attempt) => attempt.queryId).join();
    let word = this.#judged.get(key);
    if (!word) {
      const words = [...groupBy(attempts, (attempt) => attempt.token).values()].flatMap((same) =>
        same.slice(-1).map((last) => this.#judge.judge(same, last, this.#expectedRows(last))),
      );
      word = strongest(words);
      this.#judged.set(key, word);
    }
    return word;
  }

  #expectedRows(batch: Span): ExpectedRows {
    if (subtract([batch], this.read.read).length > 0) return null;
    const makers = recordsWithin(this.read.records, batch).filter((record) => !record.tombstone && !record.filtered);
    return { least: makers.filter((record) => !record.aborted).length, most: makers.length };
  }
}

/** Of several batches that held a record, the one that got furthest decides, and every write of it counts. */
function strongest(words: LedgerWord[]): LedgerWord {
  const rank = (word: LedgerWord): number =>
    2 * STRENGTH.indexOf(word.says) + (word.says === "unwritten" && !word.blind ? 1 : 0);
  const best = words.reduce((leader, word) => (rank(word) <= rank(leader) ? word : leader));
  if (best.says !== "written") return best;
  return { ...best, times: sumOf(words, (word) => (word.says === "written" ? word.times : 0)) };
}
