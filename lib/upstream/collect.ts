import type { Case } from "@/lib/core/case";
import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import type { Collection } from "@/lib/kafka/collection";
import { joinId, spellId } from "@/lib/kafka/identity/id-columns";
import { readRecords } from "@/lib/kafka/topic/collect-records";
import { idColumnsFor } from "@/lib/kafka/topic/describe-record";
import type { Attempt } from "@/lib/model/facts/ledger";
import type { ListedId, RowsFound, TopicRecord, UpstreamIds, Wanted } from "@/lib/model/facts/records";
import { evidenceOf, observed, valueOf, type Observed } from "@/lib/model/observed";
import { plural } from "@/lib/wording/count";
import { findOutsideWindow, type ReadKeeping } from "./collect-outside";

/** How ids are looked for, which depends on what the topic's records hold and where they go. */
export interface IdSearch {
  read: ReadKeeping;
  /** In the sink, if the pipeline has one. */
  lookUp: ((wanted: Wanted[]) => Promise<Observed<RowsFound>>) | null;
  carriers: (records: TopicRecord[]) => Promise<Observed<Attempt[]>>;
}

const WHERE: Record<ListedId["where"], string> = {
  window: "in the window",
  nearby: "in Kafka, outside the window",
  unaccounted: "in Kafka, outside the window, and not seen in the table",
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

/** An id is called missing only when all that the topic retains was compared with it, and the whole table lacks it. */
export async function collectUpstreamIds(
  collection: Collection,
  given: string[][],
  search: IdSearch,
  { entries: own, uncrossed, incomplete }: Case,
): Promise<Observed<UpstreamIds>> {
  const { scope, facts, recorder } = collection;
  if (!facts.records.ok) return facts.records;
  const entries = [...own, ...uncrossed.entries];
  const records = entries.flatMap(({ record }) => record ?? []);
  const inWindow = new Set(records.map((record) => record.id));
  const ids = spelledOnce(collection, given);
  const outside = ids.flatMap(({ id }) => (id === null || inWindow.has(id) ? [] : [id]));

  const elsewhere = await findOutsideWindow(collection, outside, search.read);
  // A row cannot be older than its record. Where there is no record, it can be of any age.
  const wanted = outside.map((id) => elsewhere.records.get(id) ?? { id, timestampMs: 0, eventMs: null });
  const found = search.lookUp && wanted.length > 0 ? await search.lookUp(wanted) : null;
  const unsearched = elsewhere.shortfall ?? (found && (found.ok ? found.value.doubt : found));
  const sawAll =
    !incomplete &&
    !unsearched &&
    records.length === entries.length &&
    records.every(({ id, tombstone, change }) => id !== null || tombstone || change?.kind === "other-table");

  const listed = ids.map(({ id, shown }): ListedId => {
    if (id === null || inWindow.has(id))
      return { id, shown, where: id === null ? "unfit" : "window", record: null, rows: [] };
    const record = elsewhere.records.get(id) ?? null;
    const rows = (found && valueOf(found)?.byId.get(id)) ?? [];
    const own = { id, shown, record, rows };
    if (record) return { ...own, where: rows.length > 0 || !found || record.filtered ? "nearby" : "unaccounted" };
    return { ...own, where: rows.length > 0 ? "table" : sawAll ? "missing" : "undecided" };
  });
  const asked = new Set(ids.map(({ id }) => id));
  const batches = await search.carriers(
    own.flatMap(({ record }) => (record?.id && asked.has(record.id) ? [record] : [])),
  );
  const value = {
    listed,
    batches: valueOf(batches) ?? [],
    ...(unsearched && { unsearched: { reason: unsearched.reason, remedy: unsearched.remedy } }),
  };

  const text = `# The ${plural(ids.length, "listed id")}, less those that a record of the window has.`;
  const rows = listed
    .filter(({ where }) => where !== "window")
    .map(({ shown, where }) => [shown, scope.index ? WHERE[where].replace("table", "index") : WHERE[where]]);
  const compared = await recorder.record(
    { source: "upstream", title: "Ids not in the window", text, address: "Rowtrace", cells: HOLDS_NO_CONTENT },
    () => Promise.resolve({ value, columns: ["id", "where"], rows }),
  );
  return observed(value, [
    ...evidenceOf(compared, facts.records, batches),
    ...(found?.evidence ?? []),
    ...elsewhere.evidence,
  ]);
}

/** For a pipeline with no sink. */
export function searchInTopic(collection: Collection): IdSearch {
  return {
    read: (title, spans, keeps) => readRecords(collection, title, spans, null, keeps),
    lookUp: null,
    carriers: () => Promise.resolve(observed([], [])),
  };
}
