import type { Collection } from "@/lib/kafka/collection";
import type { MirroredGroup } from "@/lib/model/facts/mirror";
import { gap, mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import { formatCount } from "@/lib/wording/count";
import type { End, Flow } from "./client/internal-topics";

const MOST_GROUPS_SEARCHED = 500;
const THROWAWAY = /^console-consumer-\d+$/;
const NAME_THEM = "Name the groups in `mirror.groups`.";

type Commits = Observed<Map<number, bigint>>;

async function commitsOn({ cluster, topic }: End, group: string, partitions: number[]): Promise<Commits> {
  const samples = await cluster.group(group, topic).commits(partitions, () => true);
  return mapObserved(samples, ([sample]) => sample?.committed ?? new Map<number, bigint>());
}

async function discover({ recorder }: Collection, source: End, partitions: number[]): Promise<Observed<string[]>> {
  const listed = await source.cluster.consumerGroups();
  if (!listed.ok) return { ...listed, remedy: `${NAME_THEM} ${listed.remedy}` };
  const candidates = listed.value.filter((name) => !THROWAWAY.test(name));
  if (candidates.length > MOST_GROUPS_SEARCHED) {
    const reason = `The source has ${formatCount(candidates.length)} groups, and at most ${MOST_GROUPS_SEARCHED} are searched.`;
    return gap(reason, NAME_THEM, listed.evidence);
  }
  const readers: string[] = [];
  for (const name of candidates) {
    const commits = await commitsOn(source, name, partitions);
    if (!commits.ok) return { ...commits, remedy: `${NAME_THEM} ${commits.remedy}` };
    if (commits.value.size > 0) readers.push(name);
    recorder.forget(commits);
  }
  return observed(readers, listed.evidence);
}

async function namesOf(collection: Collection, flow: Flow, partitions: number[]): Promise<Observed<string[]>> {
  const [{ scope, facts }, { mirror }] = [collection, flow];
  if (mirror.groups) return observed(mirror.groups, []);
  if (mirror.direction === "in") return observed([], []);
  if (scope.destination === "mirror") return discover(collection, flow.source, partitions);
  const { group } = facts.target;
  return group === null ? gap("The consumer's group is not known.", NAME_THEM) : observed([group], []);
}

/** A cluster that no group has used yet has no offsets topic, and asking for a group's coordinator would create it. */
async function commitsReader({ recorder }: Collection, end: End, partitions: number[]) {
  const offsets = await end.cluster.topic("__consumer_offsets").layout("Offsets topic");
  // A user may be allowed a group's commits and not this topic. Any other failure shows again in that read.
  if (!offsets.ok) recorder.forget(offsets);
  return async (group: string): Promise<Commits> =>
    valueOf(offsets)?.exists === false
      ? observed(new Map<number, bigint>(), offsets.evidence)
      : commitsOn(end, group, partitions);
}

/**
 * The target is asked first, as were the checkpoints. Read later, a position there could stem from a newer commit
 * than the one that was seen on the source, and would seem to skip records.
 */
export async function collectGroups(
  collection: Collection,
  flow: Flow,
  partitions: number[],
): Promise<Observed<MirroredGroup[]>> {
  const names = await namesOf(collection, flow, partitions);
  if (!names.ok) return names;
  if (names.value.length === 0) return observed([], names.evidence);
  const [askTarget, askSource] = await Promise.all([
    commitsReader(collection, flow.target, partitions),
    commitsReader(collection, flow.source, partitions),
  ]);
  const groups: MirroredGroup[] = [];
  for (const name of names.value) {
    // A cluster that does not answer would cost its time limit again for every group.
    const failed = groups.slice(-2).filter(({ onTarget }) => !onTarget.ok);
    const onTarget = failed[1]?.onTarget ?? (await askTarget(name));
    groups.push({ name, onTarget, onSource: await askSource(name) });
  }
  const evidence = groups.flatMap(({ onSource, onTarget }) => [...onTarget.evidence, ...onSource.evidence]);
  return observed(groups, [...evidence, ...names.evidence]);
}
