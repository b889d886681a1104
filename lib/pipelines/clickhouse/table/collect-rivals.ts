import { bucketOf } from "@/lib/core/classification";
import { digestOf, ordinaryIdentifier } from "@/lib/kafka/topic/describe-record";
import { findTopics } from "@/lib/kafka/topic/subscription";
import { isInTable } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import type { Subscription } from "@/lib/model/facts/kafka";
import type { Rival, RowsFound } from "@/lib/model/facts/records";
import { dotted } from "@/lib/model/facts/table";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import { sizeOf } from "@/lib/model/span";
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

/** Empty for a window past `limits.fullCheckRecords`, where the rows' values have to tell whose they are. */
async function readTopic(collection: TableCollection, name: string): Promise<(Rival & { id: string })[]> {
  const { scope, kafka, decoder, recorder } = collection;
  const topic = kafka.topic(name);
  const layout = recorder.unkept(await topic.layout());
  if (!valueOf(layout)?.exists) return [];
  const bounds = recorder.unkept(await topic.bounds(Math.max(0, scope.fromMs - NEAR_MS), scope.toMs + NEAR_MS));
  const spans = (valueOf(bounds)?.partitions ?? []).map((own) => ({
    ...own,
    start: own.windowStart,
    end: own.windowEnd,
  }));
  const size = sumOf(spans, sizeOf);
  if (size === 0 || size > scope.limits.fullCheckRecords) return [];
  const [identify, rivals] = [ordinaryIdentifier(collection), [] as (Rival & { id: string })[]];
  const read = await topic.read({
    title: `Ids in ${name}`,
    spans: new Map(spans.filter(sizeOf).map(({ partition, start, end }) => [partition, [{ start, end }]])),
    columns: [],
    prepare: decoder.prepare,
    visit: (record) => {
      const own = identify(record, true);
      if (own) rivals.push({ ...own, topic: name, digest: digestOf(record) });
      return null;
    },
  });
  recorder.unkept(read);
  return rivals;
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
  const { names, evidence } = await findTopics(collection, sharers);
  const found: (Rival & { id: string })[] = [];
  let held = 0;
  for (const name of names.filter((one) => one !== facts.target.topic)) {
    if (held >= scope.limits.maxRecords) break;
    const all = await recorder.once(`${name} in ${dotted(table.storage)}`, () => readTopic(collection, name));
    held += all.length;
    for (const rival of all) if (rows.value.byId.has(rival.id)) found.push(rival);
  }
  recorder.forget(observed(null, evidence));
  if (found.length === 0) return rows;
  const counts = [...groupBy(found, ({ topic }) => topic)].map(([topic, own]) => [topic, own.length]);
  const note = "Records of the table's other topics, from the same time, with an id that this window has too.";
  const shown = await recorder.derive("Ids of other topics", note, ["topic", "records"], counts);
  return observed({ ...rows.value, rivals: groupBy(found, ({ id }) => id) }, [...rows.evidence, ...shown]);
}
