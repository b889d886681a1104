import { groupUnseen } from "@/lib/core/consumer-position";
import type { Facts } from "@/lib/model/facts";
import type { CommitSample } from "@/lib/model/facts/kafka";
import { evidenceOf, gap } from "@/lib/model/observed";
import type { Collection } from "../collection";

const MOST_SAMPLES = 3;

type GroupFacts = Pick<Facts, "commits" | "group"> & Partial<Pick<Facts, "laterBounds">>;

export async function collectGroup({ scope, facts, kafka, topic }: Collection): Promise<GroupFacts> {
  const { bounds, target } = facts;
  if (!bounds.ok) return { commits: bounds, group: bounds };
  if (target.group === null || target.topic === null || !topic) {
    const unnamed = gap("The consumer's group is not known.", "Name it in `consumer.group`.");
    return { commits: unnamed, group: unnamed };
  }
  const { partitions } = bounds.value;
  const committedIn = (samples: CommitSample[], partition: number): bigint =>
    samples.at(-1)?.committed.get(partition) ?? 0n;
  // One sample is enough once the group is past the window. Telling slow from stalled takes several.
  const enough = (samples: CommitSample[]): boolean =>
    samples.length >= MOST_SAMPLES ||
    partitions.every(
      ({ partition, windowStart, windowEnd }) =>
        windowStart === windowEnd || committedIn(samples, partition) >= windowEnd,
    );

  const reader = kafka.group(target.group, target.topic);
  const commits = await reader.commits(
    partitions.map(({ partition }) => partition),
    enough,
  );
  const group = commits.ok ? await reader.members() : commits;
  if (commits.ok && target.guessed?.includes("group") && groupUnseen({ ...facts, commits, group })) {
    const unconfirmed = gap(
      `The connector's group was taken to be \`${target.group}\`, but that has no offsets or members for this topic.`,
      "Name the group in `consumer.group`.",
      evidenceOf(commits, group),
    );
    return { commits: unconfirmed, group: unconfirmed };
  }
  const pastEnd =
    commits.ok &&
    partitions.some(({ partition, highWatermark }) => committedIn(commits.value, partition) > highWatermark);
  if (!pastEnd) return { commits, group };
  return { commits, group, laterBounds: await topic.bounds(scope.fromMs, scope.toMs, "End offsets, later") };
}
