import type { Facts } from "@/lib/model/facts";
import type { Silence } from "@/lib/model/facts/brokers";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { sizeOf } from "@/lib/model/span";
import { plural } from "@/lib/wording/count";
import { formatInstant } from "@/lib/wording/time";

/** How many records a partition must be short of, where a failed disk gives a reason to look and where nothing does. */
export const LEAST_MISSED = 3;
const LEAST_MISSED_UNEXPLAINED = 20;
const LEAST_BUSY_SLICES = 4;
const LEAST_FED_SHARE = 2 / 3;
// A silence counts from a minute, or from a tenth of a shorter window. Producers' batches and clocks explain less.
const LONG_MS = 60_000;
const LEAST_SHARE = 0.1;

export interface QuietPartition extends Silence {
  /** What the other partitions received meanwhile, and what this one would have at its earlier share. */
  others: number;
  missed: number;
  /** Whether it lost a replica on a broker that is still up, and has a leader elsewhere. */
  displaced: boolean;
}

/** For each broker that is still listed, its offline replicas. A broker that is down has them too, and is not listed. */
export function offlineOnLiveBrokers(facts: Facts): Map<number, number[]> {
  const partitions = valueOf(facts.layout)?.partitions ?? [];
  const listed = (valueOf(facts.logDirs) ?? []).map(({ broker }): [number, number[]] => [
    broker,
    partitions.filter(({ offline }) => offline.includes(broker)).map(({ partition }) => partition),
  ]);
  return new Map(listed.filter(([, offline]) => offline.length > 0));
}

export function displacedIn(facts: Facts): Set<number> {
  const partitions = valueOf(facts.layout)?.partitions ?? [];
  const offline = new Set([...offlineOnLiveBrokers(facts).values()].flat());
  return new Set(
    partitions.flatMap(({ partition, leader }) => (leader !== null && offline.has(partition) ? [partition] : [])),
  );
}

const fedIn = (counts: Map<number, number>): number[] => [...counts].flatMap(([id, count]) => (count > 0 ? [id] : []));
const othersIn = (counts: Map<number, number>, partition: number): number =>
  sumOf([...counts], ([id, count]) => (id === partition ? 0 : count));

/**
 * A sticky partitioner and a rare key leave a partition out all the time. So a silence says something only where the
 * partition was fed whenever the others were, for as long before as the silence has lasted.
 */
function rhythmOf({ partition, before }: Silence, peers: number[]): { fedShare: number; busySlices: number } {
  const flowing = before.filter((slice) => othersIn(slice, partition) > 0);
  const busy = flowing.filter((slice) => 2 * peers.filter((id) => slice.get(id)).length >= peers.length);
  const fed = flowing.filter((slice) => slice.get(partition));
  return { fedShare: busy.length > 0 ? fed.length / flowing.length : 0, busySlices: busy.length };
}

/** The partitions that stopped receiving while the others went on. */
export function quietPartitions(scope: Scope, facts: Facts): QuietPartition[] {
  const bounds = valueOf(facts.bounds)?.partitions ?? [];
  const displaced = displacedIn(facts);
  const used = bounds.filter(({ windowEnd }) => windowEnd > 0n).map(({ partition }) => partition);
  const windowMs = scope.toMs - scope.fromMs;

  const judged = (valueOf(facts.silences) ?? []).map((silence) => {
    const { partition, sinceMs, untilMs, during, before } = silence;
    const others = othersIn(during, partition);
    const flowing = new Set(fedIn(during).filter((id) => id !== partition));
    // Only against those that still flow, or several quiet partitions would make each other look less short.
    const othersBefore = sumOf(before, (slice) => sumOf([...flowing], (id) => slice.get(id) ?? 0));
    const ownBefore = sumOf(before, (slice) => slice.get(partition) ?? 0);
    const missed = Math.round(others * (othersBefore > 0 ? ownBefore / othersBefore : 1 / used.length));
    const peers = used.filter((id) => id !== partition);
    const { fedShare, busySlices } = rhythmOf(silence, peers);
    const silentMs = untilMs - (sinceMs ?? scope.fromMs);
    const quiet = { ...silence, others, missed, displaced: displaced.has(partition) };

    if (!quiet.displaced) {
      const recent = sinceMs !== null && sinceMs >= scope.fromMs - windowMs;
      const long = silentMs >= Math.min(LONG_MS, LEAST_SHARE * windowMs);
      const amidTraffic = 2 * peers.filter((id) => flowing.has(id)).length >= peers.length;
      const sure = fedShare === 1 && busySlices >= LEAST_BUSY_SLICES && missed >= LEAST_MISSED_UNEXPLAINED;
      return { quiet, stands: recent && long && amidTraffic && sure, matches: false };
    }
    const own = bounds.find((one) => one.partition === partition);
    const inWindow = own ? sizeOf({ start: own.windowStart, end: own.windowEnd }) : 0;
    const material = missed >= LEAST_MISSED && (silentMs >= LONG_MS || missed >= LEAST_SHARE * inWindow);
    const spared = peers.filter((id) => !displaced.has(id));
    const sparedFlowing = spared.filter((id) => flowing.has(id)).length;
    const stands = material && fedShare >= LEAST_FED_SHARE && 2 * sparedFlowing >= spared.length;
    return { quiet, stands, matches: material && spared.length > 0 && sparedFlowing === spared.length };
  });

  // Whatever their rhythm, chance does not pick just the partitions that lost their preferred leader.
  const deposed = (valueOf(facts.layout)?.partitions ?? [])
    .filter(({ partition, replicas, offline }) => displaced.has(partition) && offline.includes(replicas[0] ?? -1))
    .map(({ partition }) => partition);
  const matching = judged.filter(
    ({ quiet, matches }) => matches && !quiet.resumed && deposed.includes(quiet.partition),
  );
  const pattern = deposed.length > 1 && matching.length === deposed.length ? matching : [];
  return judged
    .filter((one) => one.stands || pattern.includes(one))
    .map(({ quiet }) => quiet)
    .sort((a, b) => a.partition - b.partition);
}

export function describeQuiet({ sinceMs, untilMs, resumed, others }: QuietPartition, { timezone }: Scope): string {
  const at = (ms: number): string => `${formatInstant(ms, timezone, { seconds: true })} ${timezone}`;
  const since = sinceMs === null ? "the window began" : at(sinceMs);
  const when = resumed ? `from ${since} until about ${at(untilMs)}` : `since ${since}`;
  return `Quiet ${when}, while the other partitions received ${plural(others, "record")}.`;
}
