import type { Cut, EarlierSample, LeaderTerm, LogHistory } from "@/lib/model/facts/brokers";
import { greatest } from "@/lib/model/grouping";
import { minOffset } from "@/lib/model/span";

const MOST_CUTS_KEPT = 1000;

export interface LogNow {
  partition: number;
  /** The furthest that any reading after the commits saw it go. */
  end: bigint;
  term: LeaderTerm | null;
  committed: bigint | null;
}

export interface Comparison {
  sample: EarlierSample;
  /** Where the epochs that the sample saw end today. */
  epochEnds: Map<number, bigint>;
  /** Whether the topic still has a record from before the sample. Asked only where there are no ids to go by. */
  holdsOlder: boolean;
}

/** Only a new leader cuts a log, and even a lone broker's restart starts a new epoch. */
const neverElected = ({ term }: LogNow): boolean => term?.epoch === 0;

export function fallenBelow({ ends }: EarlierSample, logs: LogNow[]): LogNow[] {
  const then = new Map(ends.map(({ partition, highWatermark }) => [partition, highWatermark]));
  return logs.filter(({ partition, end }) => end < (then.get(partition) ?? 0n));
}

function isOfEarlierTopic({ sample, holdsOlder }: Comparison, logs: LogNow[], topicId: string | null): boolean {
  if (sample.topicId !== null && topicId !== null) return sample.topicId !== topicId;
  const fallen = fallenBelow(sample, logs);
  if (fallen.some(neverElected)) return true;
  return fallen.length > 0 && !holdsOlder && fallen.every(({ term }) => term === null);
}

/** With no epoch from before the cut to ask about, it is taken to be where the present leader began. */
const likelyCutPoint = ({ end, term }: LogNow): bigint => minOffset(end, term?.start ?? end);

function cutsSince({ sample, epochEnds }: Comparison, logs: LogNow[], noticedMs: number): Cut[] {
  const byPartition = new Map(logs.map((log) => [log.partition, log]));
  return sample.ends.flatMap(({ partition, highWatermark: reached }) => {
    const log = byPartition.get(partition);
    if (!log) return [];
    const at = epochEnds.get(partition) ?? (log.end < reached ? likelyCutPoint(log) : reached);
    return at < reached ? [{ partition, at, reached, run: sample.run, noticedMs, fresh: true }] : [];
  });
}

/** One cut can show in several ways, and to several runs. */
function merged(cuts: Cut[]): Cut[] {
  const byPlace = new Map<string, Cut>();
  for (const cut of cuts) {
    const place = `${cut.partition} ${cut.at}`;
    const known = byPlace.get(place) ?? cut;
    const further = cut.reached > known.reached ? cut : known;
    // A run that saw the log go further than the known cut did has found another cut at the same offset.
    const noticedMs = further === cut && cut.run !== null ? cut.noticedMs : known.noticedMs;
    byPlace.set(place, { ...further, noticedMs, fresh: known.fresh || cut.fresh });
  }
  return [...byPlace.values()].slice(-MOST_CUTS_KEPT);
}

/** Holds today's logs against the commits and against earlier runs on the same cluster and topic name. */
export function historyOf(logs: LogNow[], topicId: string | null, earlier: Comparison[], nowMs: number): LogHistory {
  const replaced = earlier.filter((comparison) => isOfEarlierTopic(comparison, logs, topicId));
  const same = earlier.filter((comparison) => !replaced.includes(comparison));
  const handedOn = same.flatMap(({ sample }) => sample.history?.cuts ?? []).map((cut) => ({ ...cut, fresh: false }));
  const bySamples = same.flatMap((comparison) => cutsSince(comparison, logs, nowMs));
  const byCommits = logs.flatMap((log): Cut[] => {
    const { partition, end, committed: reached } = log;
    if (reached === null || reached <= end || neverElected(log) || replaced.length > 0) return [];
    const known = [...handedOn, ...bySamples].findLast((cut) => cut.partition === partition && cut.reached > end);
    return [{ partition, at: known?.at ?? likelyCutPoint(log), reached, run: null, noticedMs: nowMs, fresh: true }];
  });
  const hadRecords = ({ ends }: EarlierSample): boolean => ends.some(({ highWatermark }) => highWatermark > 0n);
  return {
    cuts: merged([...handedOn, ...bySamples, ...byCommits]),
    replacedAfterMs: greatest([
      ...earlier.map(({ sample }) => sample.history?.replacedAfterMs ?? null),
      ...replaced.map(({ sample }) => (hadRecords(sample) ? sample.atMs : null)),
    ]),
  };
}
