import type { Subscription } from "@/lib/model/facts/kafka";
import { distinct } from "@/lib/model/grouping";
import { evidenceOf, gap, observed, valueOf, type Gap, type Observed } from "@/lib/model/observed";
import { formatCount } from "@/lib/wording/count";
import type { Collection } from "../collection";
import { namesMatching } from "./java-regex";

const MOST_TOPICS = 200;
// A consumer's pattern passes over these.
const KAFKAS_OWN = /^__(consumer_offsets|transaction_state|share_group_state)$/;
const NAME_THEM = "List them in `kafka.topics`.";

export interface TopicsFound {
  names: string[];
  evidence: string[];
  /** Why there may be others, or are none. */
  shortfall: Gap | null;
}

/** Kafka's list silently leaves out what the user may not describe. A group that is running names all that it reads. */
async function topicsMatching({ kafka, facts }: Collection, pattern: string): Promise<TopicsFound> {
  const [shown, isWhole] = await Promise.all([kafka.topics(), kafka.showsAllTopics()]);
  if (!shown.ok) return { names: [], evidence: shown.evidence, shortfall: shown };
  const { group } = facts.target;
  const assigned: Observed<string[]> =
    valueOf(isWhole) || group === null ? observed([], []) : await kafka.group(group, "").assignedTopics();
  const evidence = evidenceOf(shown, isWhole, assigned);
  const short = (reason: string, remedy: string, names: string[] = []): TopicsFound => ({
    names,
    evidence,
    shortfall: gap(reason, remedy, evidence),
  });
  const known = distinct([...shown.value, ...(valueOf(assigned) ?? [])]).filter((name) => !KAFKAS_OWN.test(name));
  const names = namesMatching(pattern, known);
  if (!names) return short(`The pattern \`${pattern}\` cannot be matched here.`, NAME_THEM);
  if (!valueOf(isWhole) && !valueOf(assigned)?.length) {
    const reason = `Kafka may hide topics that match \`${pattern}\` from Rowtrace's user, and no running consumer names them.`;
    return short(reason, `${NAME_THEM} Or allow that user Describe on every topic.`, names);
  }
  if (names.length === 0) return short(`No topic matches \`${pattern}\`.`, "Check the pattern and the connection.");
  return { names, evidence, shortfall: null };
}

/** The topics that a subscription has now, and those that an earlier check left undecided. */
export async function findTopics(collection: Collection, subscription: Subscription): Promise<TopicsFound> {
  const found =
    "names" in subscription
      ? { names: subscription.names, evidence: [], shortfall: null }
      : await topicsMatching(collection, subscription.pattern);
  const open = collection.scope.edges?.partitions.flatMap(({ of }) => (of?.isOpen ? [of.topic] : [])) ?? [];
  const names = distinct([...found.names, ...open]).sort();
  if (names.length <= MOST_TOPICS) return { ...found, names };
  const reason = `The pipeline has ${formatCount(names.length)} topics, and a run checks at most ${MOST_TOPICS}.`;
  const shortfall = gap(reason, "Split it into pipelines that each have a `kafka.topicPattern`.", found.evidence);
  return { ...found, names: [], shortfall };
}
