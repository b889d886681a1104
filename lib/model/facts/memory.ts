import type { Span } from "../span";
import type { Attempt, ViewRun, WrittenRange } from "./ledger";
import type { Removal } from "./table";

export type PartitionSpan = Span & { partition: number };

/** Where the topic and the table stood at a check. Two of these tell what happened in between, where no log does. */
export interface Sample {
  /** Names the topic, in this life of it, and the table. Samples and pages of another are of no use. */
  subject: string;
  /** On Rowtrace's clock. It orders the pages. */
  readAt: string;
  /** On ClickHouse's clock: how far the logs were read. */
  untilMs: number;
  /** From the group's commit, read before the table, to the high watermark, read after it. */
  backlog: PartitionSpan[];
  /** The offsets that pages have a word on. */
  settled: PartitionSpan[];
  /** Under one empty id where the table is partitioned by a masked column. */
  tablePartitions: { id: string; rows: number }[];
  lastModifiedMs: number;
}

/** What happened between one sample and the next that bears on earlier pages. */
export interface Interval {
  /** Whether an insert that wrote settled offsets again would be known of. */
  insertsKnown: boolean;
  resent: PartitionSpan[];
  removals: Removal[];
  /** Table partitions that lost rows while no log was kept. `any` where that cannot be narrowed down. */
  shrunk: string[] | "any";
  /** Whether the logs miss some of it, so that row counts had to stand in. */
  counted: boolean;
}

/** What one check learned from ClickHouse's logs, kept for when they have expired. */
export interface LedgerPage {
  subject: string;
  run: string;
  readAt: string;
  fromMs: number;
  toMs: number;
  /** The masked fields of the time. Errors and statements are shown again only under the same ones. */
  masking: string;
  /** The window's offsets, in the partitions where its start was known. */
  window: PartitionSpan[];
  /** Where the page has every insert that there had been, so that a gap in it is proof. */
  whole: PartitionSpan[];
  written: WrittenRange[];
  doubtful: PartitionSpan[];
  attempts: Attempt[];
  viewRuns: ViewRun[];
  removals: Removal[];
  /** The table partitions that can hold its rows. Null for any. */
  received: string[] | null;
  /** It repeats earlier pages, and row counts had stood in for the logs since those. */
  counted?: true;
  /** Since the page before. Null where there is none, or it is of another subject. */
  since: Interval | null;
}

/** What a run took from the pages. Their inserts are in `ledger`, among the live ones. */
export interface Recalled {
  /** Offsets whose inserts are all known, whatever the logs have lost since. */
  whole: PartitionSpan[];
  /** All the offsets that the pages speak for. */
  covered: PartitionSpan[];
  received: string[] | null;
  runs: string[];
  /** Whether row counts had to stand in for the logs at some time since. */
  counted: boolean;
}

export interface Kept {
  page: LedgerPage;
  sample: Sample;
}

/** A subject is a JSON list, which has the topic after the ids of its cluster and itself. */
export const topicIn = ({ subject }: Pick<Sample, "subject">): unknown => (JSON.parse(subject) as unknown[])[2];

/** What earlier checks left for a run. */
export interface Memory {
  /** For each topic, that of the last check that ended before the run began. */
  samples: Sample[];
  /** Oldest first, up to the samples': the pages near the window, and the eventful ones after them. */
  pages: () => Promise<LedgerPage[]>;
}

export const isEventful = ({ since }: Pick<LedgerPage, "since">): boolean =>
  since === null || since.counted || since.resent.length + since.removals.length > 0;

/** This run's sample, and what has happened since the last check's. */
export interface WatchCheckpoint {
  sample: Sample;
  since: Interval | null;
}
