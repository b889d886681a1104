import { bucketOf } from "@/lib/core/classification";
import type { TopicReader } from "@/lib/kafka/client/topic";
import { digestOf, ordinaryIdentifier } from "@/lib/kafka/topic/describe-record";
import { findTopics } from "@/lib/kafka/topic/subscription";
import { isInTable } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import type { Subscription } from "@/lib/model/facts/kafka";
import type { Rival, RowsFound } from "@/lib/model/facts/records";
import { dotted } from "@/lib/model/facts/table";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import { describeSubscription } from "@/lib/model/pipeline";
import { sizeOf, totalSize, type Span } from "@/lib/model/span";
import { classify } from "../classify/window";
import type { TableCollection } from "../client/session";
import { patternOf } from "../writers/kafka-engine/settings";

// Producers' clocks differ, so a record of the same event can be just outside the window.
const NEAR_MS = 60_000;

/** The topics that the same writer takes to the same table, where it has any beside this one. */
export function sharersOf({ connectorSettings, route, target }: Facts): Subscription | null {
  if (connectorSettings.ok) return connectorSettings.value.sharers ?? null;
  const topics = valueOf(route)?.kafkaTable?.topics;
  if (topics?.some((topic) => topic.startsWith("^"))) return { pattern: patternOf(topics) };
  return topics && topics.length > 1 ? { names: topics } : (target.subscription ?? null);
}

type Identified = Rival & { id: string };

/** Null where the topic's part of the window cannot be read whole. */
async function spansOf({ scope, recorder }: TableCollection, topic: TopicReader): Promise<Map<number, Span[]> | null> {
  const layout = recorder.unkept(await topic.layout());
  if (!layout.ok || !layout.value.exists) return layout.ok ? new Map() : null;
  const bounds = recorder.unkept(await topic.bounds(Math.max(0, scope.fromMs - NEAR_MS), scope.toMs + NEAR_MS));
  if (!bounds.ok || bounds.value.unreadable.length > 0) return null;
  const spans = bounds.value.partitions.map((own) => ({ ...own, start: own.windowStart, end: own.windowEnd }));
  if (sumOf(spans, sizeOf) > scope.limits.maxScannedRecords) return null;
  return new Map(spans.filter(sizeOf).map(({ partition, start, end }) => [partition, [{ start, end }]]));
}

/** The records with the `wanted` ids. One that has no more than `mostShared` is read once for all of the run's topics. */
async function readTopic(
  collection: TableCollection,
  name: string,
  wanted: (id: string) => boolean,
  mostShared: number,
): Promise<Identified[] | null> {
  const { facts, kafka, decoder, recorder } = collection;
  const topic = kafka.topic(name);
  const read = async (spans: Map<number, Span[]>, keeps: typeof wanted): Promise<Identified[] | null> => {
    const [identify, rivals] = [ordinaryIdentifier(collection), [] as Identified[]];
    const result = await topic.read({
      title: `Ids in ${name}`,
      spans,
      columns: [],
      prepare: decoder.prepare,
      visit: (record) => {
        const own = identify(record, true);
        if (own && keeps(own.id)) rivals.push({ ...own, topic: name, digest: digestOf(record) });
        return null;
      },
    });
    return valueOf(recorder.unkept(result))?.problems.length === 0 ? rivals : null;
  };
  const storage = valueOf(facts.table)?.storage;
  const shared = await recorder.once(`${name} in ${storage ? dotted(storage) : ""}`, async () => {
    const spans = await spansOf(collection, topic);
    if (!spans?.size) return spans && [];
    return totalSize([...spans.values()].flat()) > mostShared ? "large" : read(spans, () => true);
  });
  if (shared !== "large") return shared && shared.filter(({ id }) => wanted(id));
  const spans = await spansOf(collection, topic);
  return spans && read(spans, wanted);
}

/** Where the logs do not say whose a row is, finds the records of the table's other topics that have the same id. */
export async function findRivals(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { scope, facts, recorder } = collection;
  const [{ rows }, table, sharers] = [facts, valueOf(facts.table), sharersOf(facts)];
  if (!rows.ok || !table || table.collapses || !sharers) return rows;
  const isChanged = valueOf(facts.removals)?.length !== 0;
  const isOpen = classify(scope, facts).entries.some(
    ({ decision }) =>
      decision.reason === "several-rows" ||
      (isInTable(bucketOf(decision)) && (!decision.logged || !!decision.duplicates || isChanged)),
  );
  if (!isOpen) return rows;
  const { names, evidence, shortfall } = await findTopics(collection, sharers);
  const others = names.filter((one) => one !== facts.target.topic);
  const mostShared = Math.min(scope.limits.fullCheckRecords, scope.limits.maxRecords / others.length);
  const found: Identified[] = [];
  const unreadTopics = shortfall ? [describeSubscription(sharers)] : [];
  for (const name of others) {
    const own = await readTopic(collection, name, (id) => rows.value.byId.has(id), mostShared);
    if (!own) unreadTopics.push(name);
    for (const rival of own ?? []) found.push(rival);
  }
  recorder.forget(observed(null, evidence));
  if (found.length + unreadTopics.length === 0) return rows;
  const counts = [
    ...[...groupBy(found, ({ topic }) => topic)].map(([topic, own]) => [topic, own.length]),
    ...unreadTopics.map((topic) => [topic, "not read"]),
  ];
  const note = "Records of the table's other topics, from the same time, with an id that this window has too.";
  const shown = await recorder.derive("Ids of other topics", note, ["topic", "records"], counts);
  const rivals = { rivals: groupBy(found, ({ id }) => id), ...(unreadTopics.length > 0 && { unreadTopics }) };
  return observed({ ...rows.value, ...rivals }, [...rows.evidence, ...shown]);
}
