import { groupIsEmpty } from "@/lib/core/consumer-position";
import { idColumnsOf, joinId, spellId, splitId, UUID, type IdColumn } from "@/lib/kafka/identity/id-columns";
import { allRecords, type RowsFound, type SinkRows, type Wanted } from "@/lib/model/facts/records";
import { distinct, groupBy } from "@/lib/model/grouping";
import { evidenceOf, gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { hasRows, inQuerySizedBatches, lookUp, type LookupSubject } from "../client/lookup";
import type { TableCollection } from "../client/session";
import { reachDoubt } from "../ledger/coverage-gaps";
import { Placement } from "./placement";
import { earliestAppendMs } from "./removal-finder";
import { removalMayLag, replicaPathsOf, unappliedChanges } from "./replicas";
import { passesFor, searchOrder } from "./search-order";

// A large check makes hundreds of look-ups, each with thousands of ids in its text.
const MOST_ROUTINE_LOOKUPS_KEPT = 6;
const MOST_LOOKUPS_KEPT = 24;

export const isWorthKeeping = (kept: string[], foundAll: boolean): boolean =>
  kept.length < (foundAll ? MOST_ROUTINE_LOOKUPS_KEPT : MOST_LOOKUPS_KEPT);

export function lookupSubject({ scope, facts, clickhouse }: TableCollection): Observed<LookupSubject> {
  const { table } = facts;
  if (scope.identity === null) return gap("The pipeline has no `identity`.", "Add one to the config.");
  if (!table.ok) return table;
  // A table that this user may not see looks the same as one that is not there, so nothing follows from it.
  if (!table.value.exists) return gap("The table was not found.", "Check `sink.table` and the grants.", table.evidence);
  const behind = unappliedChanges(facts);
  if (behind) return behind;
  const columns = idColumnsOf(scope.identity, table.value);
  if (!columns.ok) return { ...columns, evidence: table.evidence };
  const { storage, onlyHere, unreplicatedCopies } = table.value;
  const subject: LookupSubject = {
    session: clickhouse,
    storage,
    idColumns: columns.value,
    timeColumn: Placement.of(scope, table.value) ? (scope.eventTime?.column ?? null) : null,
    everyNode: !onlyHere,
    replicaPaths: unreplicatedCopies ? new Map(Object.entries(unreplicatedCopies)) : replicaPathsOf(facts),
    sharesBlocks: !unreplicatedCopies,
    removalMayLag: removalMayLag(facts)(scope.fromMs),
  };
  return observed(subject, []);
}

/** Whether the table has any row where these records' rows could be. system.parts also counts deleted ones. */
export async function findAnyRow(collection: TableCollection, records: Wanted[]): Promise<Observed<boolean>> {
  const subject = lookupSubject(collection);
  if (!subject.ok) return subject;
  const passes = searchOrder(valueOf(collection.facts.tablePartitions), records);
  if (passes.length === 0) return observed(false, []);
  return hasRows(subject.value, passes.includes(null) ? null : passes.flatMap((ids) => ids ?? []));
}

/** A plain consumer may write a partition's batches side by side, so one can be in flight behind a later one. */
export const mayBeInFlight = (
  { timestampMs }: Wanted,
  { scope, facts }: Pick<TableCollection, "scope" | "facts">,
): boolean =>
  scope.connector === null &&
  !valueOf(facts.route)?.kafkaTable &&
  !groupIsEmpty(facts) &&
  timestampMs > facts.nowMs - scope.limits.stalledAfterMs;

/** Two at a time, since ClickHouse parses and plans a long list of ids on one core. The answers come in order. */
async function* inPairs<T>(
  batches: string[][],
  ask: (ids: string[], index: number) => Promise<T>,
): AsyncGenerator<[string[], T]> {
  for (let first = 0; first < batches.length; first += 2) {
    const pair = batches.slice(first, first + 2);
    yield* await Promise.all(
      pair.map(async (ids, index): Promise<[string[], T]> => [ids, await ask(ids, first + index)]),
    );
  }
}

/** Looks up the ids that are not in `before` yet. */
export async function findRows(
  collection: TableCollection,
  title: string,
  records: Wanted[],
  before: Observed<RowsFound> | null = null,
): Promise<Observed<RowsFound>> {
  const { scope, facts, recorder } = collection;
  const subject = lookupSubject(collection);
  if (!subject.ok) return subject;
  if (before && !before.ok) return before;
  const byId = new Map<string, SinkRows[]>(before?.value.byId);
  const disputed = new Set(before?.value.disputed);
  const evidence = before ? [...before.evidence] : [];
  let doubt = before?.value.doubt ?? reachDoubt(facts);

  const fresh = records.filter(({ id }) => id !== null && !byId.has(id) && !disputed.has(id));
  const mayLag = removalMayLag(facts);
  const mayBeRemoved = new Set(fresh.flatMap((one) => (mayLag(earliestAppendMs(one, scope)) ? [one.id] : [])));
  const sharing = groupBy(fresh, ({ id }) => id ?? "");
  const placement = Placement.of(scope, valueOf(facts.table));
  const isAt = ({ eventMs }: Wanted, row: SinkRows): boolean =>
    !placement || (eventMs !== null && row.eventMs !== null && placement.sameTime(eventMs, row.eventMs));
  let [missing, isAstray] = [[...sharing.keys()], before?.value.isAstray ?? false];
  for (const pass of passesFor(collection, fresh)) {
    const batches = inQuerySizedBatches(missing);
    const ask = (ids: string[], index: number) => {
      const name = `${title}${pass.name}${batches.length > 1 ? ` ${index + 1} of ${batches.length}` : ""}`;
      const reaches = pass.reaches(ids.flatMap((id) => sharing.get(id) ?? []));
      return Promise.all(
        reaches.map((reach, at) =>
          lookUp(subject.value, { title: at > 0 ? `${name}, newer rows` : name, ids, ...reach }),
        ),
      );
    };
    for await (const [ids, reads] of inPairs(batches, ask)) {
      const failure = reads.find((read) => !read.ok);
      if (failure) {
        if (byId.size === 0) return { ...failure, evidence: [...failure.evidence, ...evidence] };
        doubt = { reason: failure.reason, remedy: failure.remedy };
        return observed({ byId, disputed, doubt }, [...failure.evidence, ...evidence]);
      }
      const answers = ids.map((id) => {
        const [rows, own] = [reads.flatMap((read) => valueOf(read)?.get(id) ?? []), sharing.get(id) ?? []];
        const isAway = rows.some((row) => !own.some((record) => isAt(record, row)));
        const hasEach = own.every((record) => rows.some((row) => isAt(record, row)));
        return { id, rows, isAway, isInPlace: hasEach && !isAway && !rows.some(({ isOlder }) => isOlder) };
      });
      const isSettled = !pass.isNarrow || answers.every(({ isInPlace }) => isInPlace);
      for (const { id, rows, isAway } of isSettled ? answers : []) {
        if (rows.length === 0) continue;
        isAstray ||= isAway || pass.isFar === true;
        if (mayBeRemoved.has(id) && rows.some(({ onSomeReplicas }) => onSomeReplicas)) disputed.add(id);
        else byId.set(id, rows);
      }
      const hasAll = ids.every((id) => byId.has(id));
      const isKept = hasAll || !pass.isNarrow;
      for (const [index, read] of reads.entries()) {
        if (isKept && isWorthKeeping(evidence, hasAll) && (index === 0 || valueOf(read)?.size))
          evidence.push(...read.evidence);
        else recorder.forget(read);
      }
    }
    missing = missing.filter((id) => !byId.has(id) && !disputed.has(id));
  }
  const none: SinkRows[] = [];
  for (const id of missing) byId.set(id, none);
  return observed({ byId, disputed, doubt, isAstray }, evidence);
}

type Respelling = (text: string) => string;

const asUuid =
  (dash: string, cased: Respelling): Respelling =>
  (text) => {
    const groups = UUID.exec(text.toLowerCase())?.slice(1);
    return groups ? cased(groups.join(dash)) : text;
  };
const CASES: Respelling[] = [(text) => text.toLowerCase(), (text) => text.toUpperCase()];

/** A UUID is the same id however it is written. */
const SAME_ID = ["-", ""].flatMap((dash) => CASES.map((cased) => asUuid(dash, cased)));
/** These may be the writer's doing, or make another record's id. */
const PERHAPS_SAME: Respelling[] = [...CASES, (text) => text.trim(), (text) => text.replace(/^0+(?=\d+$)/, "")];

function respelled(id: string, columns: IdColumn[], ways: Respelling[]): string[] {
  const parts = splitId(id, columns.length);
  const spell = (way: Respelling): string | null =>
    spellId(
      parts.map((part, index) => (columns[index]?.kind === "text" ? way(part) : part)),
      columns,
    );
  return distinct(ways.flatMap((way) => spell(way) ?? [])).filter((other) => other !== joinId(parts));
}

/** A text column holds an id as the writer spelled it, so the ids that were not found are tried in the usual other ways. */
export async function findRespelled(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { rows, records } = collection.facts;
  const columns = valueOf(lookupSubject(collection))?.idColumns ?? [];
  if (!rows.ok || !columns.some(({ kind }) => kind === "text")) return rows;
  const absent = allRecords(records).filter(({ id }) => id !== null && rows.value.byId.get(id)?.length === 0);
  // A spelling that is some record's own id has that record's rows.
  const othersOf = (id: string | null, ways: Respelling[]): string[] =>
    respelled(id ?? "", columns, ways).filter((other) => !rows.value.byId.has(other));
  const wanted = absent.flatMap(({ id, timestampMs, eventMs }) =>
    othersOf(id, [...SAME_ID, ...PERHAPS_SAME]).map((other) => ({ id: other, timestampMs, eventMs })),
  );
  if (wanted.length === 0) return rows;

  const found = await findRows(collection, "Id look-up, other spellings", wanted);
  const evidence = evidenceOf(rows, found);
  if (!found.ok) return observed({ ...rows.value, doubt: { reason: found.reason, remedy: found.remedy } }, evidence);
  const byId = new Map(rows.value.byId);
  let doubt = rows.value.doubt ?? found.value.doubt;
  for (const { id } of absent) {
    const rowsUnder = (ways: Respelling[]) => othersOf(id, ways).flatMap((other) => found.value.byId.get(other) ?? []);
    const own = rowsUnder(SAME_ID);
    const isShared = respelled(id ?? "", columns, SAME_ID).some((other) => rows.value.byId.get(other)?.length);
    if (own.length > 0) byId.set(id ?? "", own);
    else if (isShared || rowsUnder(PERHAPS_SAME).length > 0) {
      doubt ??= {
        reason: "The table has ids that differ from missing ones only in case, dashes, spaces or leading zeros.",
        remedy: "If the writer changes the ids, set `identity` to a field that it stores as it is.",
      };
    }
  }
  return observed(
    { ...rows.value, byId, doubt, isAstray: rows.value.isAstray === true || found.value.isAstray },
    evidence,
  );
}
