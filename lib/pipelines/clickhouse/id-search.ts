import type { Attempt } from "@/lib/model/facts/ledger";
import type { TopicRecord } from "@/lib/model/facts/records";
import { observed, type Observed } from "@/lib/model/observed";
import { searchInTopic, type IdSearch } from "@/lib/upstream/collect";
import { fewSpans, readAttempts } from "./client/ledger";
import type { TableCollection } from "./collection";
import { ledgerSubject } from "./ledger/collect";
import { findRows } from "./table/collect-rows";

export function searchInTable(collection: TableCollection): IdSearch {
  return {
    ...searchInTopic(collection),
    lookUp: (wanted) => findRows(collection, "Listed ids in the table", wanted),
    carriers: (records) => readCarriers(collection, records),
  };
}

/** The ledger merges ordinary batches into ranges, so their tokens are fetched only for the ids that were asked about. */
async function readCarriers(collection: TableCollection, records: TopicRecord[]): Promise<Observed<Attempt[]>> {
  const subject = ledgerSubject(collection);
  if (!subject || !collection.facts.ledger.ok || records.length === 0) return observed([], []);
  const spans = fewSpans(records.map(({ partition, offset }) => ({ partition, start: offset, end: offset + 1n })));
  return readAttempts(collection.clickhouse, subject, "Inserts of the listed ids", spans);
}
