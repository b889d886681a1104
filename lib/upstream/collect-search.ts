import type { Collection, TableCollection } from "@/lib/kafka/collection";
import { readRecords } from "@/lib/kafka/topic/collect-records";
import type { Attempt } from "@/lib/model/facts/ledger";
import type { TopicRecord } from "@/lib/model/facts/records";
import { observed, type Observed } from "@/lib/model/observed";
import { fewSpans, readAttempts } from "@/lib/pipelines/clickhouse/client/ledger";
import { ledgerSubject } from "@/lib/pipelines/clickhouse/ledger/collect";
import { findRows } from "@/lib/pipelines/clickhouse/table/collect-rows";
import type { IdSearch } from "./collect";

/** For a pipeline with no sink. */
export function searchInTopic(collection: Collection): IdSearch {
  return {
    read: (title, spans, keeps) => readRecords(collection, title, spans, null, keeps),
    lookUp: null,
    carriers: () => Promise.resolve(observed([], [])),
  };
}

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
