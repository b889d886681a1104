import type { Bucket } from "@/lib/model/accounting";
import type { Attempt, BlindSpot } from "@/lib/model/facts/ledger";
import type { DeadLetter, PlainRun, TopicRecord } from "@/lib/model/facts/records";
import type { Misplacement, Removal } from "@/lib/model/facts/table";
import type { Method } from "@/lib/model/offset-map";
import type { Span } from "@/lib/model/span";
import { FATES, type Fate } from "./reasons";

/** What became of one record, or of a run of offsets that were not read. */
export interface Ruling {
  fate: Fate;
  method: Method;
  /** Whether ClickHouse's logs show that the batch arrived. */
  vouched: boolean;
  /** Surplus rows, over all the records that the ruling covers. */
  duplicates?: number;
  /** Whether the logs show the batch being written more than once. */
  rewritten?: boolean;
  /** Only where it is on a row of a message. */
  unit?: "row";
  /** The insert that explains the fate. */
  attempt?: Attempt | null;
  /** Why the logs could not say. */
  blind?: BlindSpot | null;
  letter?: DeadLetter | null;
  misplacement?: Misplacement;
  removal?: Removal;
  /** For a record of another topic than the pipeline's: how long that one keeps it. */
  retentionMs?: number | null;
}

/** One record, a run of plain ones, or a run of offsets that were not read, and what became of it. */
export interface Entry extends Span {
  partition: number;
  /** Null for a run. */
  record: TopicRecord | null;
  plain?: PlainRun;
  ruling: Ruling;
}

export const bucketOf = (ruling: { fate: Fate }): Bucket => FATES[ruling.fate][0];
export const reasonOf = (ruling: { fate: Fate }): string => FATES[ruling.fate][1];

/** A dead letter has the error that the consumer gave up on. The last insert may have failed with an earlier one. */
export const errorBehind = ({ letter, attempt }: Ruling): string | null =>
  [letter?.rootCause, attempt?.error].find(Boolean) ?? null;

/** The first offset of the batch that failed. A dead letter names the one that the consumer gave up on. */
export const batchStartOf = ({ letter, attempt }: Ruling): bigint | undefined => letter?.batch?.start ?? attempt?.start;

/** A batch can be known to lack rows without its being known which. */
export const lacksUnnamedRows = ({ fate, attempt }: Ruling): boolean =>
  fate === "short-batch" && (attempt?.allowsBadRows === true || attempt?.ending === "failed");
