import { recordsWithin } from "@/lib/core/window";
import type { Facts } from "@/lib/model/facts";
import type { Attempt, CoverageGap, Ledger, WrittenRange } from "@/lib/model/facts/ledger";
import type { PartitionRecords, TopicRecord } from "@/lib/model/facts/records";
import { byPartition, groupBy, sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { overlapFinder, overlapping, spanAt, subtract, type Span } from "@/lib/model/span";
import { earliestAppendMs } from "../table/removal-finder";
import { BatchJudge, type ExpectedRows, type LedgerWord } from "./batch-outcome";
import { coverageGapFinder } from "./coverage-gaps";

const CLOCK_TOLERANCE_MS = 50;

const MAYBE_RECREATED =
  "The inserts of these offsets may be of other records: the topic was recreated, or its producer's clock is ahead of ClickHouse's.";
const REUSED: CoverageGap = {
  kind: "inconclusive",
  reason: MAYBE_RECREATED,
  remedy: "Give the pipeline an `identity`.",
  evidence: [],
};

const CLOCK_SKEW_MS = 60_000;
const UNSEARCHED: CoverageGap = {
  kind: "inconclusive",
  reason:
    "The records' timestamps are far from the window, so their inserts may be older than the logs that were read.",
  remedy: "Start the window before they were sent, or give the pipeline an `identity`.",
  evidence: [],
};

const STRENGTH = ["written", "thinned", "queued", "short", "unwritten"];

const writtenTimes = (times: number): LedgerWord => ({
  says: "written",
  reason: "written",
  times,
  attempt: null,
  everyRecord: true,
  strayRows: 0,
});
const WRITTEN_ONCE = writtenTimes(1);

/** One partition's share of the ledger. */
interface Share {
  written: WrittenRange[];
  attempts: Attempt[];
  doubtful: Span[];
  recalled: Span[];
  predating: Span[];
  offsetsRestarted: boolean;
  searched: Pick<Ledger, "sinceMs" | "untilMs"> | null;
}

/** Gives the reader of a partition, of which these records were read. */
export function ledgerReaders(facts: Facts, scope: Scope): (partition: number, read: PartitionRecords) => LedgerReader {
  const ledger = valueOf(facts.ledger);
  const [written, attempts] = [byPartition(ledger?.written), byPartition(ledger?.attempts)];
  const [doubtful, recalled] = [byPartition(ledger?.doubtful), byPartition(valueOf(facts.recalled)?.whole)];
  const predating = byPartition(ledger?.predating);
  const [judge, coverageGapAt] = [new BatchJudge(facts), coverageGapFinder(facts, scope.timezone)];
  const coverageGapFor = (timestampMs: number): CoverageGap | null =>
    coverageGapAt(earliestAppendMs({ timestampMs }, scope));
  return (partition, read) => {
    const share: Share = {
      written: written.get(partition) ?? [],
      attempts: attempts.get(partition) ?? [],
      doubtful: doubtful.get(partition) ?? [],
      recalled: recalled.get(partition) ?? [],
      predating: predating.get(partition) ?? [],
      offsetsRestarted: ledger?.offsetsRestarted ?? false,
      searched: ledger && { sinceMs: ledger.sinceMs, untilMs: facts.nowMs + CLOCK_SKEW_MS },
    };
    return new LedgerReader(share, read, judge, coverageGapFor);
  };
}

/** Answers, for any offset of one partition, what the ledger says of it. */
export class LedgerReader {
  readonly written: WrittenRange[];
  readonly attempts: Attempt[];
  readonly attemptsWithin: (span: Span) => Attempt[];
  /** Where watch saw every insert, whatever the logs have lost since. */
  readonly recalled: Span[];
  readonly #judge: BatchJudge;
  readonly #attemptsAt = new Map<bigint, Attempt[]>();
  readonly #judged = new Map<string, LedgerWord>();
  readonly #offsetsRestarted: boolean;
  readonly #predating: Span[];
  readonly #searched: Share["searched"];
  readonly #firstLogged: bigint | number;

  constructor(
    { written, attempts, doubtful, recalled, predating, offsetsRestarted, searched }: Share,
    private readonly read: PartitionRecords,
    judge: BatchJudge,
    private readonly coverageGapFor: (producedMs: number) => CoverageGap | null,
  ) {
    this.written = written;
    this.attempts = attempts;
    this.attemptsWithin = overlapFinder(attempts);
    this.recalled = recalled;
    this.#offsetsRestarted = offsetsRestarted;
    this.#predating = predating;
    this.#searched = searched;
    this.#firstLogged = [...written, ...attempts].reduce<bigint | number>(
      (first, { start }) => (start < first ? start : first),
      Infinity,
    );
    this.#judge = judge;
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
    // Inserts are listed only for the window. Outside it, a range may be all that is left of an earlier topic's.
    if (
      !attempts &&
      word.says === "written" &&
      this.#mayBeReused(record.offset) &&
      !spanAt(this.recalled, record.offset)
    )
      return { says: "unwritten", attempt: null, reason: "absent", coverageGap: REUSED };
    return this.#unlessInGap(word, record.offset, record.timestampMs);
  }

  /** For offsets whose records were not read, and which no attempt starts or ends within. */
  wordOnUnread(offset: bigint, producedMs: number): LedgerWord {
    const ranged = this.#fromRanges(offset);
    const mayBeReused = this.#mayBeReused(offset);
    if (ranged.says === "written" && !mayBeReused) return ranged;
    const attempts = this.attemptsWithin({ start: offset, end: offset + 1n });
    const [last] = attempts.slice(-1);
    if (last && mayBeReused) return this.#judge.inconclusive(last, "absent", MAYBE_RECREATED);
    return this.#unlessInGap(last ? this.#combine(attempts) : ranged, offset, producedMs);
  }

  #mayBeReused(offset: bigint): boolean {
    return this.#offsetsRestarted || spanAt(this.#predating, offset) !== null;
  }

  // Where the logs have holes, another insert may have written what the logged ones did not.
  #unlessInGap(word: LedgerWord, offset: bigint, producedMs: number): LedgerWord {
    if (word.says !== "short" && word.says !== "unwritten") return word;
    if (spanAt(this.recalled, offset)) return word.says === "short" ? word : { ...word, recalled: true };
    const coverageGap = this.coverageGapFor(producedMs) ?? (word.attempt ? null : this.#unsearched(offset, producedMs));
    if (!coverageGap || (word.says === "unwritten" && word.coverageGap?.kind === "async")) return word;
    return { says: "unwritten", attempt: word.attempt, reason: word.attempt ? word.reason : "absent", coverageGap };
  }

  // A record with a wrong timestamp may have been inserted before the time that was searched, unless an earlier one was in it.
  #unsearched(offset: bigint, producedMs: number): CoverageGap | null {
    const { sinceMs = 0, untilMs = Infinity } = this.#searched ?? {};
    if (producedMs >= sinceMs && producedMs <= untilMs) return null;
    return this.#firstLogged < offset ? null : UNSEARCHED;
  }

  #fromRanges(offset: bigint): LedgerWord {
    const range = spanAt(this.written, offset);
    if (range) return range.times === 1 ? WRITTEN_ONCE : writtenTimes(range.times);
    return { says: "unwritten", attempt: null, reason: "never-sent", coverageGap: null };
  }

  // An insert that is older than the record was of another record at this offset, in an earlier life of the topic.
  // Or the producer's clock runs ahead, so it is set aside only where something else points the same way.
  #weigh(attempts: Attempt[], record: TopicRecord): LedgerWord {
    // A timestamp that is unset, or long past, does not say which life the record is of.
    const undated = record.timestampMs < (this.#searched?.sinceMs ?? 0) && this.#mayBeReused(record.offset);
    if (undated && attempts[0])
      return { ...this.#judge.inconclusive(attempts[0], "absent", MAYBE_RECREATED), attempt: null };
    const fresh = attempts.filter((attempt) => attempt.startedMs >= record.timestampMs - CLOCK_TOLERANCE_MS);
    const [last] = fresh.slice(-1);
    const [oldest] = attempts;
    if (!oldest || fresh.length === attempts.length) return this.#combine(attempts);
    if (!last) {
      if (this.#offsetsRestarted) return { says: "unwritten", attempt: null, reason: "never-sent", coverageGap: null };
      if (!spanAt(this.#predating, record.offset)) return this.#combine(attempts);
      return { ...this.#judge.inconclusive(oldest, "absent", MAYBE_RECREATED), attempt: null };
    }

    const word = this.#combine(fresh);
    const older = attempts.filter((attempt) => !fresh.includes(attempt) && attempt.partRows > 0);
    if (word.says !== "unwritten" || older.length === 0) return word;
    const otherData = last.deduplicatedRows > 0 && older.every((attempt) => attempt.partBytes !== last.partBytes);
    if (this.#offsetsRestarted || otherData) return word.reason === "old-token" ? { ...word, coverageGap: null } : word;
    return this.#judge.inconclusive(last, word.reason, MAYBE_RECREATED);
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
    if (subtract([batch], overlapping(this.read.read, batch)).length > 0) return null;
    const makers = recordsWithin(this.read.records, batch).filter((record) => !record.tombstone && !record.filtered);
    return {
      least: makers.filter((record) => !record.aborted || this.#judge.mayFoldAborted).length,
      most: makers.length,
    };
  }
}

/** Of several batches that held a record, the one that got furthest decides, and every write of it counts. */
function strongest(words: LedgerWord[]): LedgerWord {
  const rank = (word: LedgerWord): number =>
    2 * STRENGTH.indexOf(word.says) + (word.says === "unwritten" && !word.coverageGap ? 1 : 0);
  const best = words.reduce((leader, word) => (rank(word) <= rank(leader) ? word : leader));
  if (best.says !== "written") return best;
  const times = sumOf(words, (word) => (word.says === "written" ? word.times : 0));
  return { ...best, times, ...(words.length > 1 && { contested: true }) };
}
