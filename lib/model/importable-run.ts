import { z } from "zod";
import { BUCKETS, missingIn } from "./accounting";
import { sumOf } from "./grouping";
import { runSchema, type Run } from "./run";
import { instantSchema, windowSchema } from "./time";

// What pages and lists take for granted of a run that Rowtrace made. A file from elsewhere has to show it.

const MOST_RECORDS = 1e15;
const MOST_OFFSET_DIGITS = 20;

/** Ids become parts of addresses and of file names. */
export const importedIdSchema = z.string().regex(/^[\w-]{1,64}$/, "an id is 1 to 64 letters, digits, - and _");

function isZone(name: string): boolean {
  try {
    new Intl.DateTimeFormat("en-US", { timeZone: name });
    // Not every runtime or browser takes an offset for a zone.
    return /^[A-Za-z]/.test(name);
  } catch {
    return false;
  }
}

export const importedHeaderSchema = z.object({
  id: importedIdSchema,
  pipeline: z.string().regex(/^(?!\.+$)[^\p{Cc}\p{Cs}]{1,200}$/u, "a pipeline's name is 1 to 200 visible characters"),
  window: windowSchema.refine(({ from, to }) => !(Date.parse(from) > Date.parse(to)), "it ends before it starts"),
  timezone: z.string().max(100).refine(isZone, "this is not a time zone that Rowtrace knows"),
  startedAt: instantSchema,
});

const repeatsAny = (keys: readonly unknown[]): boolean => new Set(keys).size < keys.length;

interface Bounds {
  firstOffset: string;
  lastOffset: string;
}

const isOffset = (offset: string): boolean => offset.length <= MOST_OFFSET_DIGITS;
const isRange = ({ firstOffset, lastOffset }: Bounds): boolean =>
  isOffset(firstOffset) && isOffset(lastOffset) && BigInt(firstOffset) <= BigInt(lastOffset);
const areInOrder = (ranges: Bounds[]): boolean =>
  ranges.every((range, index) => BigInt(ranges[index - 1]?.lastOffset ?? -1) < BigInt(range.firstOffset));

/** Each as the field at fault, and what is wrong with it. */
function faultsIn(run: Run): ([keyof Run, string] | false)[] {
  const { accounting, offsetMap, evidence, impact } = run;
  const missing = missingIn(accounting);
  const segments = offsetMap.flatMap((partition) => partition.segments);
  const phrases = impact ? [impact.records, impact.destination, ...impact.affects] : [];
  const badRange = "a range's offsets are out of order, or too long";
  return [
    accounting !== null &&
      sumOf(BUCKETS, (bucket) => accounting[bucket]) !== accounting.total && [
        "accounting",
        "the buckets do not sum to the total",
      ],
    missing > 0 && run.outcome !== "rows-missing" && ["outcome", "it leaves out records that are counted as missing"],
    accounting !== null &&
      (run.recovery?.recoverable ?? 0) > missing && ["recovery", "more records are recoverable than are missing"],
    !run.ranges.every(isRange) && ["ranges", badRange],
    !(run.plan?.ranges ?? []).every(isRange) && ["plan", badRange],
    !(segments.every(isRange) && offsetMap.every((state) => areInOrder(state.segments))) && ["offsetMap", badRange],
    repeatsAny(offsetMap.map(({ topic, partition }) => `${topic}/${partition}`)) && [
      "offsetMap",
      "a partition is listed twice",
    ],
    sumOf(segments, ({ records, duplicates }) => records + duplicates) > MOST_RECORDS && [
      "offsetMap",
      "it counts more records than a run can hold",
    ],
    !run.records.every(({ offset }) => isOffset(offset)) && ["records", "an offset is too long"],
    run.timeline.length > 10_000 && ["timeline", "it has over 10,000 steps"],
    repeatsAny(run.stages.map(({ id }) => id)) && ["stages", "a stage is listed twice"],
    (repeatsAny(evidence.map(({ id }) => id)) ||
      evidence.some(({ id }) => !importedIdSchema.safeParse(id).success)) && [
      "evidence",
      "each call needs an id of its own, of letters and digits",
    ],
    run.verdict.headline.length > 2000 && ["verdict", "its headline is over 2,000 characters"],
    (phrases.length > 1000 || phrases.some(({ length }) => length > 200)) && [
      "impact",
      "it takes at most 1,000 phrases of 200 characters",
    ],
  ];
}

const importableRunSchema = runSchema.extend(importedHeaderSchema.shape).superRefine(
  (run, ctx) => {
    for (const fault of faultsIn(run)) {
      if (fault) ctx.addIssue({ code: "custom", path: [fault[0]], message: fault[1] });
    }
  },
  { when: ({ issues }) => issues.length === 0 },
);

export const importableSnapshotSchema = z.object({
  formatVersion: z.literal(1),
  run: importableRunSchema,
  scope: z.unknown(),
  facts: z.unknown(),
});
