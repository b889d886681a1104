import { positionIn } from "@/lib/core/consumer-position";
import type { Collection } from "@/lib/kafka/collection";
import { addRead, type Spans } from "@/lib/kafka/topic/collect-records";
import type { Readings } from "@/lib/model/facts";
import type { RecordsRead, Sighting, TopicRecord } from "@/lib/model/facts/records";
import type { Doubt, IndexShape, MappingConflict } from "@/lib/model/facts/search-index";
import { distinct, groupBy } from "@/lib/model/grouping";
import { evidenceOf, observed, valueOf, type Observed } from "@/lib/model/observed";
import type { IndexTarget, SearchIndex } from "@/lib/model/search-index";
import type { IdSearch } from "@/lib/upstream/collect";
import { clip } from "@/lib/wording/count";
import { readSwitches } from "./adapter-client";
import { IndexSource } from "./client/source";
import { Documents, obstacleIn, WRONG_ID } from "./collect-documents";
import { History, type Tracked } from "./collect-history";
import { readRows, recordOf } from "./collect-rows";
import { Comparison, type Inserted } from "./messages/comparison";
import { fieldNamesFor, valueAt } from "./messages/json";

const LONGEST_EXAMPLE = 60;
const NO_SHAPE: IndexShape = { indices: [], fields: new Map(), source: "off", routed: false };
const NO_COLUMNS: readonly string[] = [];
const NO_SIGHTINGS: ReadonlyMap<string, Sighting> = new Map();

function recordsRead(records: TopicRecord[], read: Spans, shortfall: Doubt | null): RecordsRead {
  const partitions: RecordsRead["partitions"] = new Map();
  // A row from before the window can be in a partition of which nothing else was read.
  const ids = distinct([...read.keys(), ...records.map(({ partition }) => partition)]);
  addRead(partitions, new Map(ids.map((id) => [id, read.get(id) ?? []])), records);
  return { partitions, shortfall, widened: false };
}

function insertsIn(tracked: Tracked[]): Inserted[] {
  const rowsById = groupBy(tracked, ({ id }) => id);
  return tracked.flatMap(({ kind, id, data, record }) =>
    kind === "insert" && data ? [{ id, data, record, alone: rowsById.get(id)?.length === 1 }] : [],
  );
}

/** Only the documents whose values will be compared are fetched with any. */
async function lookUpAll(history: History, documents: Documents, target: IndexTarget): Promise<void> {
  const [tracked, { finder }] = [history.tracked(), history];
  const changed = tracked.filter(({ changes }) => changes.length > 0);
  const inserts = insertsIn(tracked);
  const columns = distinct([
    ...changed.flatMap(({ changes }) => changes.map(({ column }) => column)),
    ...distinct(inserts.flatMap(({ data }) => [...data.keys()])),
  ]);
  const fields = distinct([...columns.flatMap((column) => fieldNamesFor(column, target)), ...finder.witnesses.fields]);
  const compared = [...[...inserts, ...changed].map(({ id }) => id), ...finder.witnesses.ids];
  if (documents.shape.source !== "off") await documents.lookUp("Documents", compared, fields);
  await documents.lookUp("Documents by id", history.ids);
}

/** A row that reached Kafka while the documents were being read may already show in them. */
async function catchUp({ scope, topic }: Collection, history: History): Promise<string[]> {
  const later = await topic?.bounds(scope.fromMs, scope.toMs, "End offsets after the look-up");
  if (!later) return [];
  if (later.ok) await history.readAfter("Rows since the look-up began", later.value.partitions);
  const problem = later.ok ? later.value.unreadable[0]?.problem : later.reason;
  if (problem !== undefined) {
    history.laterUnread ??= {
      reason: `The end of a partition could not be read. ${problem}`,
      remedy: "Bring its leader back, then run again.",
    };
  }
  return later.evidence;
}

/** A DELETE that was in flight is usually committed a moment later. */
async function commitsAfter({ facts, kafka }: Collection, history: History): Promise<Observed<Map<number, bigint>>> {
  const { group, topic } = facts.target;
  const deletes = history.tracked().flatMap(({ kind, record }) => (kind === "delete" ? [record] : []));
  const flying = deletes.filter(({ partition, offset }) => offset >= (positionIn(partition, facts) ?? Infinity));
  if (flying.length === 0 || group === null || topic === null) return observed(new Map(), []);
  const commits = await kafka
    .group(group, topic)
    .commits(
      distinct(flying.map(({ partition }) => partition)),
      (samples) =>
        samples.length >= 2 ||
        flying.every(({ partition, offset }) => offset < (samples.at(-1)?.committed.get(partition) ?? 0n)),
    );
  return observed(valueOf(commits)?.at(-1)?.committed ?? new Map<number, bigint>(), commits.evidence);
}

/** Says of each row how its document looked, or that its table is in doubt. */
function describeRows(history: History, tracked: Tracked[], documents: Documents, comparison: Comparison) {
  const { records } = history;
  const unshownIn = comparison.unshownIn(insertsIn(tracked));
  for (const { id, record, kind, stamp, again, changes } of tracked) {
    const found = documents.found.get(id);
    const sightings = changes.map((change) => [change.column, comparison.sighting(id, change)] as const);
    const document = found === undefined ? "unread" : found ? "found" : "absent";
    const columns = sightings.length > 0 ? new Map(sightings) : NO_SIGHTINGS;
    const unshown = unshownIn.get(record) ?? NO_COLUMNS;
    record.change =
      history.windowTables.size > 1 ? { kind: "unsure-table" } : { kind, stamp, again, document, columns, unshown };
  }
  // A misspelt table would otherwise put every row down to design.
  for (const record of history.sawWantedTable ? [] : records) {
    if (record.change?.kind === "other-table") record.change = { kind: "unsure-table" };
  }
  return distinct([...tracked.flatMap(({ record, movedBy }) => (movedBy ? [] : [record])), ...records]);
}

function withSafeExample({ recorder }: Collection, { first, ...conflict }: MappingConflict): MappingConflict {
  const value = recorder.mask || !first ? null : clip(recorder.redactor.clean(first.value ?? ""), LONGEST_EXAMPLE);
  return { ...conflict, first: first && { ...first, value } };
}

/** The commits were read before this, so a committed row has had its turn by the time its document is looked up. */
export async function collectIndex(
  collection: Collection,
  { connection, target, adapterTls }: SearchIndex,
): Promise<Partial<Readings>> {
  const { scope, facts, recorder } = collection;
  const source = new IndexSource(connection, target.name, recorder);
  const index = await source.shape();
  const adapter = target.adapter && { adapterSwitches: await readSwitches(target.adapter.url, recorder, adapterTls) };
  if (!facts.bounds.ok) return { ...adapter, index, records: facts.bounds, documents: facts.bounds };

  const { partitions } = facts.bounds.value;
  const shape = valueOf(index) ?? NO_SHAPE;
  const history = new History(collection, target, shape);
  await history.readBefore(partitions);
  const window = await history.readWindow(partitions);
  if (!window.ok) return { ...adapter, index, records: window, documents: window };

  const documents = new Documents(source, shape);
  const comparison = new Comparison(documents.sources, shape, target, scope.timezone);
  let doubt = obstacleIn(index, target.name);
  const ends: string[] = [];
  if (!doubt && history.ids.size > 0) {
    await history.readAfter("Later rows of the same ids", partitions);
    await lookUpAll(history, documents, target);
    ends.push(...(await catchUp(collection, history)));
    const rowsById = groupBy(history.tracked(), ({ id }) => id);
    const { before, after } = history.neighbours;
    doubt = comparison.areOfOtherRows(history.inserts.filter(({ id }) => rowsById.get(id)?.length === 1))
      ? { reason: "The documents with these ids do not hold these rows' values.", remedy: WRONG_ID }
      : await documents.doubtOfMisses([...before, ...after], () => history.oldestIds(partitions));
  }
  const laterCommits = await commitsAfter(collection, history);
  const answers = [...history.ids].flatMap((id) => documents.found.get(id) ?? []);
  const conflicts = history.finder.conflicts((id, field) => valueAt(documents.sources.get(id), field));
  const tracked = history.tracked();
  const records = recordsRead(describeRows(history, tracked, documents, comparison), history.read, history.shortfall);
  return {
    ...adapter,
    index,
    records: observed(records, distinct([...window.evidence, ...history.evidence])),
    documents: observed(
      {
        lookedUp: answers.length,
        found: answers.filter(Boolean).length,
        doubt,
        failure: documents.failure,
        laterUnread: history.laterUnread,
        laterCommits: valueOf(laterCommits) ?? new Map<number, bigint>(),
        tables: [...history.tables].sort(),
        moves: tracked.flatMap(({ record, movedBy }) => (movedBy ? [{ update: movedBy, removal: record }] : [])),
        wipes: history.wipes.filter(({ table }) => history.windowTables.size === 0 || history.windowTables.has(table)),
        conflicts: conflicts.map((conflict) => withSafeExample(collection, conflict)),
      },
      [...documents.evidence, ...ends, ...evidenceOf(laterCommits)],
    ),
  };
}

export function searchInIndex(collection: Collection, { connection, target }: SearchIndex): IdSearch {
  const { facts, recorder } = collection;
  return {
    read: async (title, spans, keeps) => {
      const records: TopicRecord[] = [];
      const result = await readRows(collection, target, { title, spans }, (rows) =>
        rows.filter((row) => {
          const record = recordOf(row, collection, false);
          return row.id !== null && keeps(record) && records.push(record) > 0;
        }),
      );
      if (!result.ok) return result;
      const [reason] = result.value.problems;
      const shortfall = reason === undefined ? null : { reason, remedy: "Check that the brokers are up." };
      return observed(recordsRead(records, result.value.read, shortfall), result.evidence);
    },
    lookUp: async (wanted) => {
      const documents = new Documents(new IndexSource(connection, target.name, recorder), NO_SHAPE);
      const obstacle = obstacleIn(facts.index, target.name);
      const ids = wanted.flatMap(({ id }) => id ?? []);
      if (!obstacle) await documents.lookUp("Listed ids in the index", ids);
      const row = { partitionId: target.name, eventMs: null, count: 1 };
      const byId = new Map([...documents.found].map(([id, found]) => [id, found ? [row] : []]));
      return observed({ byId, doubt: obstacle ?? documents.failure }, documents.evidence);
    },
    carriers: () => Promise.resolve(observed([], [])),
  };
}
