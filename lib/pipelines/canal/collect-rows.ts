import { Recorder } from "@/lib/core/evidence/recorder";
import type { RecordContent } from "@/lib/core/masking/record";
import type { ReadResult } from "@/lib/kafka/client/fetch";
import type { FetchedRecord } from "@/lib/kafka/client/source";
import type { Collection } from "@/lib/kafka/collection";
import { plainContentOf } from "@/lib/kafka/records/preview";
import type { Spans } from "@/lib/kafka/topic/collect-records";
import { MASKED } from "@/lib/model/evidence";
import type { NoChange, TopicRecord } from "@/lib/model/facts/records";
import { gap, type Observed } from "@/lib/model/observed";
import type { IndexTarget } from "@/lib/model/search-index";
import type { ColumnChange } from "./messages/comparison";
import { columnNamed, decodeMessage, type Columns, type FlatMessage, type FlatRow } from "./messages/flat-message";
import { isIgnored } from "./messages/json";

const LONGEST_ID_BYTES = 512;
const UNDECODED = { table: null, id: null, formerId: null, stamp: null, row: null, idColumn: null };

/** A row, or a message that could not be decoded, while the run still has its values. */
export interface DecodedRow {
  message: FetchedRecord;
  /** As `database.table`. Null where the message was not decoded. */
  table: string | null;
  id: string | null;
  /** The id that an UPDATE took from the row. */
  formerId: string | null;
  stamp: FlatMessage["stamp"];
  row: FlatRow | null;
  idColumn: string | null;
  /** Why it has no document to look up. */
  problem: NoChange["kind"] | null;
}

export const tableOf = ({ database, table }: FlatMessage): string => `${database}.${table}`;

export function isWanted(message: FlatMessage, target: IndexTarget): boolean {
  return (["database", "table"] as const).every(
    (part) => target[part] === null || target[part].toLowerCase() === message[part].toLowerCase(),
  );
}

function rowsIn(
  message: FetchedRecord,
  flat: FlatMessage,
  { scope, recorder }: Collection,
  target: IndexTarget,
): DecodedRow[] {
  const table = tableOf(flat);
  const wanted = isWanted(flat, target);
  const named = scope.identity?.[0]?.field ?? (flat.pkNames.length === 1 ? flat.pkNames[0] : undefined);
  const masked = named !== undefined && recorder.mask?.hides(`data.${named}`) === true;
  return flat.rows.map((row) => {
    const idColumn = (named && columnNamed(row.data, named)) ?? null;
    const [text, before] = idColumn === null ? [] : [row.data.get(idColumn), row.old.get(idColumn)];
    const usable = text && Buffer.byteLength(text) <= LONGEST_ID_BYTES;
    const problem = !wanted ? "other-table" : masked ? "masked-id" : usable ? null : "no-id";
    const id = problem === null ? (text ?? null) : null;
    const formerId = id !== null && before && before !== id ? before : null;
    return { message, table, stamp: flat.stamp, row, idColumn, id, formerId, problem };
  });
}

/** The columns in which a row differs from `before`, of those that the adapter copies. */
export function changesIn(data: Columns, before: Columns, target: IndexTarget): ColumnChange[] {
  return [...before].flatMap(([column, value]) => {
    const after = data.get(column) ?? null;
    return after === value || isIgnored(column, target) ? [] : [{ column, before: value, after }];
  });
}

/** A message of another form could hold a masked column anywhere. */
function shown({ message, table, row }: DecodedRow, { mask }: Recorder): RecordContent<string> {
  if (!row) return mask ? { key: null, value: MASKED } : plainContentOf(message, null);
  const old = row.operation === "update" ? { old: Object.fromEntries(row.old) } : {};
  const own = { type: row.operation.toUpperCase(), ...old, data: Object.fromEntries(row.data), table };
  return plainContentOf({ ...message, value: Buffer.from(JSON.stringify(own)) }, mask);
}

export function recordOf(decoded: DecodedRow, { recorder }: Collection, keepContent: boolean): TopicRecord {
  const { message, id, problem } = decoded;
  return {
    partition: message.partition,
    offset: message.offset,
    timestampMs: message.timestampMs,
    tombstone: false,
    aborted: false,
    filtered: false,
    id,
    eventMs: null,
    digest: 0,
    misfit: null,
    values: null,
    preview: keepContent ? shown(decoded, recorder) : null,
    ...(problem && { change: { kind: problem } }),
  };
}

/** Given each message that the adapter would read. It answers with the rows that are worth showing as evidence. */
export type Visit = (rows: DecodedRow[], flat: FlatMessage | null) => DecodedRow[];

/** Reads messages and decodes them. The adapter reads only committed transactions. */
export async function readRows(
  collection: Collection,
  target: IndexTarget,
  { title, spans }: { title: string; spans: Spans },
  visit: Visit,
): Promise<Observed<ReadResult>> {
  const { topic, recorder } = collection;
  if (!topic) return gap("The topic is not known.", "Name it in `kafka.topic`.");
  const take = (message: FetchedRecord): DecodedRow[] => {
    if (message.aborted || message.value === null) return [];
    const flat = decodeMessage(message.value);
    if (typeof flat !== "string") return visit(rowsIn(message, flat, collection, target), flat);
    return visit([{ ...UNDECODED, message, problem: flat }], null);
  };
  return topic.read({
    title,
    spans,
    columns: ["partition", "offset", "timestamp", "rows", "ids", "first row"],
    visit: (message) => {
      const rows = take(message);
      const [first] = rows;
      if (!first) return null;
      return () => {
        const ids = rows.flatMap(({ id }) => id ?? []).slice(0, 50);
        const { partition, offset, timestampMs } = message;
        return [partition, offset, timestampMs, rows.length, ids.join(" "), shown(first, recorder).value];
      };
    },
  });
}
