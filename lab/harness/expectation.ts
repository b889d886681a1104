import { RETENTION_MS, type Pipeline } from "./pipeline";
import { accountingOf, rangesOf, type Accounting, type Fate, type OffsetRange } from "./truth";

export type Outcome = "rows-missing" | "cannot-tell" | "delayed" | "rows-wrong" | "stage-failing" | "all-accounted-for";
/** `only-one-replica` is Kafka on the lab's own broker with nothing wrong: that one warning, and no other finding. */
export type StageStatus = "ok" | "warning" | "failing" | "unknown" | "skipped" | "only-one-replica";

export interface ExpectedFinding {
  stage: string;
  rule: string;
  /** A string matches in any letter case. */
  phrases?: (string | RegExp)[];
}

/** What a scenario says about the diagnosis. */
export interface Verdict {
  outcome: Outcome;
  /** The first failing stage of the chain, or null where none may fail. */
  blamed: string | null;
  stages?: Record<string, StageStatus>;
  findings?: ExpectedFinding[];
}

/** The right answer to one investigation. */
export interface Expectation extends Required<Verdict> {
  exitCode: number;
  accounting: Accounting;
  ranges: OffsetRange[];
  /** When retention may take the oldest lost or removed record; null where there is none. */
  recoverableUntil: string | null;
  /** Set where Kafka holds none of the missing records any more, so that no deadline may be given. */
  unrecoverable?: number;
}

const EXIT_CODES: Record<Outcome, number> = {
  "all-accounted-for": 0,
  "rows-missing": 1,
  delayed: 1,
  "rows-wrong": 1,
  "stage-failing": 1,
  "cannot-tell": 3,
};

/** Completes a verdict with the numbers that follow from the fates. */
export function expectation(pipeline: Pick<Pipeline, "names">, fates: Fate[], verdict: Verdict): Expectation {
  const gone = fates.filter(({ bucket }) => bucket === "lost" || bucket === "removed");
  const goneAtMs = gone.map(({ record }) => record.timestampMs);
  return {
    findings: [],
    ...verdict,
    // No scenario hands over a list of ids unless it says so, and without one that stage must not be green.
    stages: { upstream: "skipped", ...verdict.stages },
    exitCode: EXIT_CODES[verdict.outcome],
    accounting: accountingOf(fates),
    ranges: rangesOf(pipeline.names.topic, fates),
    recoverableUntil: goneAtMs.length === 0 ? null : new Date(Math.min(...goneAtMs) + RETENTION_MS).toISOString(),
  };
}

/** Adds records that upstream sent and Kafka never took. They have no offsets, and so no fates and no ranges. */
export function withNeverProduced(expected: Expectation, count: number): Expectation {
  const { accounting, stages } = expected;
  return {
    ...expected,
    accounting: { ...accounting, total: accounting.total + count, neverProduced: count },
    stages: { ...stages, upstream: "failing" },
  };
}
