import { buildCase } from "@/lib/diagnosis/case";
import { spellId } from "@/lib/identity/id-columns";
import type { RecordsRead, TopicRecord, UpstreamIds } from "@/lib/model/facts/records";
import { evidenceOf, gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset, minOffset, subtract } from "@/lib/model/span";
import { plural } from "@/lib/wording/count";
import type { Collection } from "../collection";
import { idColumnsFor, readRecords, type Spans } from "../kafka/collect-records";
import { findRows } from "../partition/collect-rows";

// Upstream stamps an event a little before Kafka does, so an id at the window's edge can fall on the other side.
const MARGIN_MS = 10 * 60_000;
const MOST_MARGIN_RECORDS = 200_000;

const recordsOf = (read: RecordsRead | null): TopicRecord[] =>
  [...(read?.partitions.values() ?? [])].flatMap(({ records }) => records);

async function readMargins(collection: Collection): Promise<Observed<RecordsRead>> {
  const { scope, facts, topic } = collection;
  const wide = await topic?.bounds(
    Math.max(0, scope.fromMs - MARGIN_MS),
    scope.toMs + MARGIN_MS,
    "Offsets around the window",
  );
  if (!wide?.ok) return wide ?? gap("The topic is not known.", "Name it in `kafka.topic`.");
  const reach = BigInt(Math.ceil(MOST_MARGIN_RECORDS / (2 * wide.value.partitions.length)));
  const spans: Spans = new Map();
  for (const own of valueOf(facts.bounds)?.partitions ?? []) {
    const around = wide.value.partitions.find(({ partition }) => partition === own.partition) ?? own;
    const span = {
      start: maxOffset(around.windowStart, own.windowStart - reach),
      end: minOffset(around.windowEnd, own.windowEnd + reach),
    };
    spans.set(own.partition, subtract([span], [{ start: own.windowStart, end: own.windowEnd }]));
  }
  const read = await readRecords(collection, "Records around the window", spans);
  return { ...read, evidence: evidenceOf(read, wide) };
}

/** An id is called missing only when every record of the window was read and has an id to compare it with. */
export async function collectUpstreamIds(collection: Collection, listed: string[][]): Promise<Observed<UpstreamIds>> {
  const { scope, facts, recorder } = collection;
  if (!facts.records.ok) return facts.records;
  const { entries, incomplete } = buildCase(scope, facts);
  const records = entries.flatMap(({ record }) => record ?? []);
  const inWindow = new Set(records.map((record) => record.id));
  const columns = idColumnsFor(collection);
  const ids = [...new Map(listed.map((parts) => [spellId(parts, columns) ?? parts, parts.join(", ")] as const))].map(
    ([id, shown]) => ({
      id: typeof id === "string" ? id : null,
      shown,
    }),
  );
  const outside = ids.filter(({ id }) => id === null || !inWindow.has(id));

  const margins = outside.length > 0 ? await readMargins(collection) : null;
  const nearby = new Set(recordsOf(margins && valueOf(margins)).flatMap(({ id, aborted }) => (aborted ? [] : [id])));
  const wanted = outside
    .filter(({ id }) => id !== null && !nearby.has(id))
    .map(({ id }) => ({ id, timestampMs: scope.fromMs - MARGIN_MS, eventMs: null }));
  const rows = wanted.length > 0 ? await findRows(collection, "Listed ids in the table", wanted) : null;
  const inTable = rows && valueOf(rows)?.byId;

  const sawAll =
    !incomplete &&
    records.length === entries.length &&
    records.every(({ id, tombstone }) => id !== null || tombstone) &&
    margins?.ok === true &&
    margins.value.shortfall === null;
  const fates = outside.map(({ id, shown }) => {
    if (id === null) return { shown, where: "does not fit the id column" };
    if (nearby.has(id)) return { shown, where: "in Kafka, outside the window" };
    if (inTable?.get(id)?.length) return { shown, where: "in the table, from outside the window" };
    return { shown, where: sawAll ? "never produced" : "not found, but not every record could be compared" };
  });
  const missing = fates.filter(({ where }) => where === "never produced").map(({ shown }) => shown);
  const elsewhere = fates.filter(({ where }) => where.startsWith("in ")).length;
  const value = {
    inWindow: ids.length - outside.length,
    elsewhere,
    missing,
    undecided: outside.length - missing.length - elsewhere,
  };

  const text = `# The ${plural(ids.length, "id")} given with this run, less those that a record of the window has.`;
  const compared = await recorder.record(
    { source: "upstream", title: "Ids not in the window", text, address: "Rowtrace" },
    () => Promise.resolve({ value, columns: ["id", "where"], rows: fates.map(({ shown, where }) => [shown, where]) }),
  );
  return observed(value, evidenceOf(compared, facts.records, ...[rows, margins].filter((fact) => fact !== null)));
}
