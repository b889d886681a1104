import { buildCase } from "@/lib/diagnosis/case";
import { joinId, spellId } from "@/lib/identity/id-columns";
import { HOLDS_NO_CONTENT } from "@/lib/masking/cells";
import type { Attempt } from "@/lib/model/facts/ledger";
import {
  allRecords,
  type ListedId,
  type RecordsRead,
  type RowsFound,
  type TopicRecord,
  type UpstreamIds,
} from "@/lib/model/facts/records";
import { evidenceOf, gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset, minOffset, subtract } from "@/lib/model/span";
import { plural } from "@/lib/wording/count";
import type { Collection } from "../collection";
import type { Spans } from "../kafka/collect-records";
import { idColumnsFor } from "../kafka/describe-record";
import type { Wanted } from "../partition/collect-rows";

// Upstream stamps an event a little before Kafka does, so an id at the window's edge can fall on the other side.
const MARGIN_MS = 10 * 60_000;
const MOST_MARGIN_RECORDS = 200_000;

/** How ids are looked for, which depends on what the topic's records hold and where they go. */
export interface IdSearch {
  read: (title: string, spans: Spans) => Promise<Observed<RecordsRead>>;
  /** In the sink. */
  lookUp: (wanted: Wanted[]) => Promise<Observed<RowsFound>>;
  carriers: (records: TopicRecord[]) => Promise<Observed<Attempt[]>>;
}

async function readMargins(collection: Collection, search: IdSearch): Promise<Observed<RecordsRead>> {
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
  const read = await search.read("Records around the window", spans);
  return { ...read, evidence: evidenceOf(read, wide) };
}

const WHERE: Record<ListedId["where"], string> = {
  window: "in the window",
  nearby: "in Kafka, outside the window",
  table: "in the table, from outside the window",
  missing: "never produced",
  unfit: "does not fit the id column",
  undecided: "not found, but not every record could be compared",
};

/** Two spellings of one id, such as a UUID in upper and lower case, count once. */
function spelledOnce(collection: Collection, given: string[][]): Pick<ListedId, "id" | "shown">[] {
  const columns = idColumnsFor(collection);
  const spelled = given.map((parts) => ({
    id: collection.scope.index ? joinId(parts) : spellId(parts, columns),
    shown: joinId(parts),
  }));
  return [...new Map(spelled.map((listed) => [listed.id ?? listed, listed])).values()];
}

/** An id is called missing only when every record of the window was read and has an id to compare it with. */
export async function collectUpstreamIds(
  collection: Collection,
  given: string[][],
  search: IdSearch,
): Promise<Observed<UpstreamIds>> {
  const { scope, facts, recorder } = collection;
  if (!facts.records.ok) return facts.records;
  const { entries: own, uncrossed, incomplete } = buildCase(scope, facts);
  const entries = [...own, ...uncrossed.entries];
  const records = entries.flatMap(({ record }) => record ?? []);
  const inWindow = new Set(records.map((record) => record.id));
  const ids = spelledOnce(collection, given);
  const outside = ids.filter(({ id }) => id !== null && !inWindow.has(id));

  const margins = outside.length > 0 ? await readMargins(collection, search) : null;
  const nearby = new Map(allRecords(margins).flatMap((record) => (record.aborted ? [] : [[record.id, record]])));
  const wanted = outside.map(({ id }) => ({ id, timestampMs: scope.fromMs - MARGIN_MS, eventMs: null }));
  const found = wanted.length > 0 ? await search.lookUp(wanted) : null;
  const sawAll =
    !incomplete &&
    records.length === entries.length &&
    records.every(({ id, tombstone, change }) => id !== null || tombstone || change?.kind === "other-table") &&
    margins?.ok === true &&
    margins.value.shortfall === null &&
    allRecords(margins).every(({ undecoded }) => undecoded?.hides !== "row");

  const listed = ids.map(({ id, shown }): ListedId => {
    if (id === null || inWindow.has(id))
      return { id, shown, where: id === null ? "unfit" : "window", record: null, rows: [] };
    const record = nearby.get(id) ?? null;
    const rows = (found && valueOf(found)?.byId.get(id)) ?? [];
    return {
      id,
      shown,
      record,
      rows,
      where: record ? "nearby" : rows.length > 0 ? "table" : sawAll ? "missing" : "undecided",
    };
  });
  const asked = new Set(ids.map(({ id }) => id));
  const batches = await search.carriers(
    own.flatMap(({ record }) => (record?.id && asked.has(record.id) ? [record] : [])),
  );
  const value = { listed, batches: valueOf(batches) ?? [] };

  const text = `# The ${plural(ids.length, "listed id")}, less those that a record of the window has.`;
  const rows = listed
    .filter(({ where }) => where !== "window")
    .map(({ shown, where }) => [shown, scope.index ? WHERE[where].replace("table", "index") : WHERE[where]]);
  const compared = await recorder.record(
    { source: "upstream", title: "Ids not in the window", text, address: "Rowtrace", cells: HOLDS_NO_CONTENT },
    () => Promise.resolve({ value, columns: ["id", "where"], rows }),
  );
  return observed(
    value,
    evidenceOf(compared, facts.records, batches, ...[found, margins].filter((fact) => fact !== null)),
  );
}
