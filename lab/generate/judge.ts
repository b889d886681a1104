import { z } from "zod";
import type { Outcome } from "../harness/expectation";
import type { Produced } from "../harness/pipeline";
import {
  accountingOf,
  BUCKETS,
  rangesOf,
  type Accounting,
  type Bucket,
  type Fate,
  type OffsetRange,
} from "../harness/truth";

export const answerSchema = z.object({
  outcome: z.string(),
  accounting: z.record(z.enum([...BUCKETS, "total", "duplicates", "altered"]), z.number()),
  ranges: z.array(
    z.object({
      topic: z.string(),
      partition: z.number(),
      firstOffset: z.string(),
      lastOffset: z.string(),
      bucket: z.enum(BUCKETS),
    }),
  ),
});

export interface Judgement {
  /** Empty where the answer is right, or is `unknown` only where it may be. */
  misses: string[];
  /** Right, and with nothing left unknown. */
  exact: boolean;
  unknown: number;
  falseGreen: boolean;
  falseLoss: boolean;
}

export const MISSING: Bucket[] = ["lost", "deadLettered", "removed"];
const missingIn = (accounting: Accounting): number => MISSING.reduce((sum, bucket) => sum + accounting[bucket], 0);

export function unanswered(why: string): Judgement {
  return { misses: [why], exact: false, unknown: 0, falseGreen: false, falseLoss: false };
}

/** A generated history leaves records pending only behind a paused connector, so any of them is a delay. */
function outcomeOf(accounting: Accounting): Outcome {
  if (missingIn(accounting) > 0) return "rows-missing";
  if (accounting.unknown > 0) return "cannot-tell";
  if (accounting.pending > 0) return "delayed";
  return accounting.misplaced + accounting.duplicates > 0 ? "rows-wrong" : "all-accounted-for";
}

function bucketIn(ranges: OffsetRange[], { record: { partition, offset } }: Pick<Fate, "record">): Bucket {
  const holds = (range: OffsetRange): boolean =>
    range.partition === partition && BigInt(range.firstOffset) <= offset && offset <= BigInt(range.lastOffset);
  return ranges.find(holds)?.bucket ?? "present";
}

/** The aborted records that the answer may have counted. A range also spans those that it did not, but never ends on one. */
function countedAmong(aborted: Produced[], ranges: OffsetRange[]): Fate[] {
  const isEnd = ({ record: { partition, offset } }: Fate): boolean =>
    ranges.some(
      (range) => range.partition === partition && [range.firstOffset, range.lastOffset].includes(`${offset}`),
    );
  return aborted
    .map((record): Fate => ({ record, bucket: bucketIn(ranges, { record }), rows: [] }))
    .filter(({ bucket }) => bucket === "unknown" || bucket === "byDesign")
    .sort((a, b) => Number(isEnd(b)) - Number(isEnd(a)));
}

const describe = ({ topic, partition, firstOffset, lastOffset, bucket }: OffsetRange): string =>
  `${topic}/${partition} ${firstOffset}-${lastOffset} ${bucket}`;

/**
 * Holds the output of `investigate --json` against the fate of every record. `alarms` may stand for any milder outcome.
 * `maybeRead` are aborted records that the evidence does not show the consumer to have passed over.
 */
export function judge(
  topic: string,
  truth: Fate[],
  mayBeUnknown: (fate: Fate) => boolean,
  output: unknown,
  alarms: Outcome[] = [],
  maybeRead: Produced[] = [],
): Judgement {
  const parsed = answerSchema.safeParse(output);
  if (!parsed.success) return unanswered(`no usable answer: ${z.prettifyError(parsed.error)}`);
  const { outcome, accounting, ranges } = parsed.data;
  const rulings = truth.map((fate) => ({ fate, said: bucketIn(ranges, fate) }));

  // The best answer that leaves the same records open, as far as it may.
  const fair = rulings.map(({ fate, said }): Fate => {
    return said === "unknown" && mayBeUnknown(fate) ? { ...fate, bucket: "unknown", rows: [] } : fate;
  });
  fair.push(...countedAmong(maybeRead, ranges).slice(0, Math.max(0, accounting.total - truth.length)));
  const [real, least] = [accountingOf(truth), accountingOf(fair)];
  // The surplus rows of an undecided record may be counted or not.
  const due = { ...least, duplicates: Math.min(Math.max(accounting.duplicates, least.duplicates), real.duplicates) };
  const [dueRanges, saidRanges] = [rangesOf(topic, fair).map(describe), ranges.map(describe)];
  const misses = [
    ...(outcome === outcomeOf(due) || (missingIn(due) === 0 && alarms.some((one) => one === outcome))
      ? []
      : [`outcome: expected ${outcomeOf(due)}, got ${outcome}`]),
    ...(["total", ...BUCKETS, "duplicates", "altered"] as const)
      .filter((field) => accounting[field] !== due[field])
      .map((field) => `${field}: expected ${due[field]}, got ${accounting[field]}`),
    ...dueRanges.filter((range) => !saidRanges.includes(range)).map((range) => `range not given: ${range}`),
    ...saidRanges.filter((range) => !dueRanges.includes(range)).map((range) => `range not true: ${range}`),
  ];

  const isMissing = ({ bucket }: Fate): boolean => MISSING.includes(bucket);
  return {
    misses,
    exact: misses.length === 0 && accounting.unknown === 0,
    unknown: accounting.unknown,
    falseGreen:
      (outcome === "all-accounted-for" && outcomeOf(real) !== outcome) ||
      rulings.some(({ fate, said }) => (isMissing(fate) || fate.bucket === "pending") && said === "present") ||
      accounting.present > real.present + real.byDesign,
    falseLoss:
      rulings.some(({ fate, said }) => !isMissing(fate) && MISSING.includes(said)) ||
      missingIn(accounting) > missingIn(real),
  };
}
