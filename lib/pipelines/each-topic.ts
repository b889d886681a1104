import pMap from "p-map";
import type { Recorder } from "@/lib/core/evidence/recorder";
import type { Collection } from "@/lib/kafka/collection";
import { findTopics, type TopicsFound } from "@/lib/kafka/topic/subscription";
import type { Evidence } from "@/lib/model/evidence";
import { gap, observed, type Gap, type Observed } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import type { PipelineKind } from "./kind";
import { withSources, type Question } from "./sources";

const TOPICS_AT_ONCE = 4;
/** No topic has a space in its name. */
const UNNAMED = "other topics";

export interface OfTopic<T> {
  topic: string;
  result: T;
}

/** `evidence` is of how the topics were found. */
export type ByTopic<T> = { only: T } | { topics: OfTopic<T>[]; evidence: Evidence[] };

/** Why the question cannot be put to each of several topics, if it cannot. */
function needsOneTopic({ mirror }: Pipeline, { upstream, edges }: Question): Gap | null {
  const reason = "The pipeline has several topics.";
  if (mirror) return gap(`${reason} A mirror is checked for one.`, "Set `kafka.topic` to one of them.");
  const isTyped = edges?.topic === null && !edges.partitions.some(({ of }) => of);
  if (upstream === null && !isTyped) return null;
  return gap(`${reason} A count, ids or offsets are of one.`, "Name it with `--topic`, or in `kafka.topic`.");
}

/** Does `use` once for a pipeline with one topic, and otherwise for each topic as if it were a pipeline of its own. */
export async function withEachTopic<Sources extends object, T>(
  kind: Pick<PipelineKind<Sources>, "scope" | "open">,
  pipeline: Pipeline,
  question: Question,
  signal: AbortSignal,
  use: (collection: Collection & Sources) => Promise<T>,
): Promise<ByTopic<T>> {
  const counted = (collection: Collection & Sources, topicCount: Observed<number>): Collection & Sources => ({
    ...collection,
    facts: { ...collection.facts, topicCount },
  });
  type First = { only: T } | (TopicsFound & { whole: Recorder | null });
  const findOrUse = async (collection: Collection & Sources): Promise<First> => {
    const { subscription } = collection.facts.target;
    if (!subscription) return { only: await use(collection) };
    const unfit = needsOneTopic(pipeline, question);
    const found = unfit ? { names: [], evidence: [], shortfall: unfit } : await findTopics(collection, subscription);
    if (found.names.length === 0 && found.shortfall) return { only: await use(counted(collection, found.shortfall)) };
    return { ...found, whole: collection.recorder };
  };
  const first: First =
    question.topic === undefined
      ? await withSources(kind, pipeline, question, signal, findOrUse)
      : { names: [question.topic], evidence: [], shortfall: null, whole: null };
  if ("only" in first) return first;

  const { names, evidence, shortfall, whole } = first;
  const useOne = async (topic: string | null, index: number): Promise<OfTopic<T>> => {
    const own = { ...pipeline, kafka: { ...pipeline.kafka, topic } };
    const count = (topic === null && shortfall) || observed(names.length, evidence);
    const partOf = whole ? { whole, prefix: `t${index + 1}` } : undefined;
    const useOwn = (collection: Collection & Sources): Promise<T> => use(counted(collection, count));
    const result = await withSources(kind, own, { ...question, topic: topic ?? undefined }, signal, useOwn, partOf);
    return { topic: topic ?? UNNAMED, result };
  };
  const topics = await pMap(shortfall ? [...names, null] : names, useOne, { concurrency: TOPICS_AT_ONCE });
  return { topics, evidence: whole?.evidence.filter(({ id }) => evidence.includes(id)) ?? [] };
}
