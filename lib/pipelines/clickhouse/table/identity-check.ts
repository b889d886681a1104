import { bucketOf, type Entry } from "@/lib/core/classification";
import { needsReplay } from "@/lib/core/recovery";
import { readRecords, spanCount } from "@/lib/kafka/topic/collect-records";
import type { Facts } from "@/lib/model/facts";
import { allRecords, type RecordsRead, type RowsFound, type TopicRecord } from "@/lib/model/facts/records";
import { asksPastTable } from "@/lib/model/facts/route";
import { byPartition, distinct, sumOf } from "@/lib/model/grouping";
import { evidenceOf, mapObserved, NOT_READ, observed, valueOf, type Observed } from "@/lib/model/observed";
import { sizeOf, subtract, totalSize } from "@/lib/model/span";
import { formatCount } from "@/lib/wording/count";
import { classify } from "../classify/window";
import { readRowsShown } from "../client/lookup";
import type { TableCollection } from "../client/session";
import { readPartitions } from "../client/table";
import { reachDoubt } from "../ledger/coverage-gaps";
import { BulkCheck } from "./bulk-check";
import { findOwners } from "./collect-owners";
import { findRivals } from "./collect-rivals";
import { findAnyRow, findRespelled, findRows, mayBeInFlight } from "./collect-rows";
import { compareValues, findOutranked } from "./collect-values";
import { Placement } from "./placement";
import { RangeCheck, type Checked } from "./range-check";
import {
  planAfterWindow,
  planEverything,
  planGapsAndSample,
  planLater,
  planNeighbours,
  type Plan,
  type Room,
} from "./read-plan";
import { Released } from "./released";
import { replicaPathsOf } from "./replicas";
import { searchedAt, searchOrder } from "./search-order";

type Planner = (facts: Facts, room: Room) => Plan;

const rowMakers = (records: Observed<RecordsRead>): TopicRecord[] =>
  allRecords(records).filter((record) => !record.tombstone);

/** Offsets that were read, and how many of those weigh on memory. A run of plain records weighs as one. */
function spent(records: Observed<RecordsRead> | undefined): { read: number; held: number } {
  const partitions = records?.ok ? [...records.value.partitions.values()] : [];
  return {
    read: sumOf(partitions, ({ read }) => totalSize(read)),
    held: sumOf(partitions, ({ read, records, plain, counted }) =>
      (plain ?? counted) ? records.length + (plain?.length ?? 0) : totalSize(read),
    ),
  };
}

/** How records may be let go. */
type Ways = Record<"inBulk" | "inRanges", boolean>;

/** Reads records from Kafka and looks their ids up, within the run's limits. Each call adds to what was checked `before`. */
class RecordCheck {
  readonly #released: Released;
  readonly #bulk: BulkCheck | null;
  readonly #ranges: RangeCheck | null;

  constructor(
    private readonly collection: TableCollection,
    { inBulk, inRanges }: Ways,
  ) {
    this.#released = new Released(collection);
    this.#bulk = inBulk ? BulkCheck.of(collection, this.#released) : null;
    this.#ranges = inRanges ? RangeCheck.of(collection, this.#released) : null;
  }

  /** How many more records the run may hold. */
  roomAfter(records: Observed<RecordsRead> | undefined): number {
    return this.collection.scope.limits.maxRecords - spent(records).held;
  }

  /** Where the planner asks for more than are worth holding, the plain ones go first, and then the insides of ranges. */
  async many(title: string, planner: Planner, before: Checked | null): Promise<Checked> {
    const { limits } = this.collection.scope;
    let checked = before;
    const plan = (room: Room): Plan => planner({ ...this.collection.facts, ...checked }, room);
    const wanted = plan({ records: limits.maxScannedRecords - spent(before?.records).read });
    const rest = (records: number): Plan => plan({ records, within: wanted.spans });
    const isLarge = ({ spans }: Plan): boolean => spanCount(spans) > limits.fullCheckRecords;
    if (this.#bulk && isLarge(wanted) && before?.rows.ok !== false) {
      const { records, lookUps } = await this.#bulk.firstPass(title, wanted.spans, before?.records);
      const found = (before && valueOf(before.rows)) ?? { byId: new Map(), doubt: reachDoubt(this.collection.facts) };
      checked = { records, rows: observed(found, [...(before?.rows.evidence ?? []), ...lookUps]) };
    }
    const left = rest(Infinity);
    if (this.#ranges && isLarge(left))
      checked = await this.#ranges.sweep(title, left.spans, checked, this.roomAfter(checked?.records));
    const all = await this.few(title, rest(this.roomAfter(checked?.records)), checked);
    return wanted.cut ? { ...all, records: this.#cutShort(all.records, "maxScannedRecords") } : all;
  }

  async few(title: string, plan: Plan, before: Checked | null): Promise<Checked> {
    const fetched = await readRecords(this.collection, title, plan.spans, before?.records);
    const records = await this.#withRepeats(plan.cut ? this.#cutShort(fetched, "maxRecords") : fetched);
    if (!records.ok) return { records, rows: records };
    return { records, rows: await findRows(this.collection, "Id look-up", rowMakers(records), before?.rows) };
  }

  async #withRepeats(before: Observed<RecordsRead>): Promise<Observed<RecordsRead>> {
    const { records: opened, spans: within } = this.#released.takeBackRepeats(before);
    const plan = planEverything(
      { ...this.collection.facts, records: opened },
      { records: this.roomAfter(opened), within },
    );
    const records = await readRecords(this.collection, "Records with a repeated id", plan.spans, opened);
    // The logs' word must not cover up for a record that the bulk check took exception to and that was not read again.
    const isLeftOpen = [...byPartition(this.#released.surprises)].some(
      ([partition, spans]) => subtract(spans, valueOf(records)?.partitions.get(partition)?.read ?? []).length > 0,
    );
    const doubted = isLeftOpen ? mapObserved(records, (read) => ({ ...read, widened: true })) : records;
    return plan.cut ? this.#cutShort(doubted, "maxRecords") : doubted;
  }

  #cutShort(records: Observed<RecordsRead>, limit: "maxRecords" | "maxScannedRecords"): Observed<RecordsRead> {
    const most = this.collection.scope.limits[limit];
    const overBudget = {
      reason: `The check needs more than the ${formatCount(most)} records that one run may ${limit === "maxRecords" ? "hold" : "read"}.`,
      remedy: `Investigate a shorter window, or raise \`limits.${limit}\`${limit === "maxRecords" ? ", which Node's heap bounds too" : ""}.`,
    };
    return mapObserved(records, (read) => ({ ...read, shortfall: read.shortfall ?? overBudget }));
  }
}

const MOST_EXCEPTIONS_SHOWN = 200;
const WRITE_IN_FLIGHT_MS = 5000;
const STRAY_PARTITION_MS = 366 * 86_400_000;

const needsEachRecord = ({ scope, facts }: TableCollection): boolean => !!scope.reconcile || asksPastTable(facts.route);

/** Reads records from Kafka and looks their ids up: all of a small window, or the gaps and a sample of a large one. */
export async function checkIdentities(collection: TableCollection, ways: Partial<Ways> = {}): Promise<Checked> {
  const { scope, facts } = collection;
  const { inBulk = !needsEachRecord(collection), inRanges = !needsEachRecord(collection) } = ways;
  const check = new RecordCheck(collection, { inBulk, inRanges });
  let known = collection;
  const learn = (more: Partial<Checked> | null): void => {
    known = { ...known, facts: { ...known.facts, ...more } };
  };
  const compareVersions = async (): Promise<void> => {
    learn({ rows: await compareValues(known) });
    learn({ rows: await findOutranked(known) });
  };

  const size = sumOf(valueOf(facts.bounds)?.partitions ?? [], (bounds) =>
    sizeOf({ start: bounds.windowStart, end: bounds.windowEnd }),
  );
  const whole = size <= scope.limits.fullCheckRecords || scope.upstream === "ids" || needsEachRecord(collection);
  learn(await check.many("Records", whole ? planEverything : planGapsAndSample, null));
  learn({ rows: await calibrated(known) });
  if (!whole && surprised(known)) {
    const { records, rows } = await check.many("Remaining records", planEverything, known.facts);
    learn({ records: mapObserved(records, (read) => ({ ...read, widened: true })), rows });
  }
  learn(await checkAfterWindow(known, check));
  learn({ rows: await findRespelled(known) });
  learn({ rows: await lookUpAgain(known) });
  await compareVersions();
  const later = await checkLaterVersions(known, check);
  learn(later);
  if (later) await compareVersions();
  learn({ rows: await findOwners(known) });
  if (inBulk && mayHaveTakenStrangers(known.facts)) return checkIdentities(collection, { inBulk: false, inRanges });
  learn({ rows: await findRivals(known) });

  const { records } = known.facts;
  if (!known.facts.rows.ok) return { records, rows: known.facts.rows };
  const { entries } = classify(scope, known.facts);
  const [shown, rows] = await Promise.all([showExceptions(known, entries), unlessHidden(known, entries)]);
  return { records, rows: { ...rows, evidence: [...shown, ...rows.evidence] } };
}

/** The bulk check goes by id and time alone. Once other records are seen to share those, only the logs can back it. */
function mayHaveTakenStrangers({ rows, records, ledger }: Facts): boolean {
  const written = byPartition(valueOf(ledger)?.written);
  const { strangers = [], byId } = valueOf(rows) ?? {};
  const hasOneTime = (id: string): boolean =>
    distinct((byId?.get(id) ?? []).map(({ eventMs }) => eventMs)).length === 1;
  return (
    [...strangers].some(([id, count]) => count > 0 && hasOneTime(id)) &&
    [...(valueOf(records)?.partitions ?? [])].some(
      ([partition, { plain = [] }]) => subtract(plain, written.get(partition) ?? []).length > 0,
    )
  );
}

/** A row that has the values of no record in the window may be a version from after it. */
async function checkLaterVersions({ scope, facts }: TableCollection, check: RecordCheck): Promise<Checked | null> {
  const { versions, outranked } = valueOf(facts.rows) ?? {};
  const isShared = (): boolean =>
    classify(scope, facts).entries.some(({ decision }) => decision.reason === "shared-id");
  if (!outranked?.size && !(versions?.size && isShared())) return null;
  const { spans } = planLater(facts, {
    records: Math.min(check.roomAfter(facts.records), scope.limits.fullCheckRecords),
  });
  return spanCount(spans) > 0 ? check.few("Later versions", { spans, cut: false }, facts) : null;
}

/** Only a later row from the same partition shows that a consumer has emptied its buffer and left a record out. */
async function checkAfterWindow({ scope, facts }: TableCollection, check: RecordCheck): Promise<Checked | null> {
  if (scope.connector !== null) return null;
  const open = classify(scope, facts).entries.filter(({ decision }) => decision.reason === "maybe-buffered");
  const plan = planAfterWindow(facts, new Set(open.map(({ partition }) => partition)));
  return spanCount(plan.spans) > 0 ? check.few("Records after the window", plan, facts) : null;
}

async function lookUpAgain(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { scope, facts, recorder } = collection;
  const { rows } = facts;
  if (!rows.ok || !allRecords(facts.records).some((record) => mayBeInFlight(record, collection))) return rows;
  const fresh = classify(scope, facts).entries.flatMap(({ record, decision }) =>
    record && decision.reason === "absent" && mayBeInFlight(record, collection) ? [record] : [],
  );
  if (fresh.length === 0) return rows;
  await recorder.pause(WRITE_IN_FLIGHT_MS);
  const byId = new Map(rows.value.byId);
  for (const { id } of fresh) byId.delete(id ?? "");
  // The table's partitions were listed before the write.
  const { storage } = valueOf(facts.table) ?? {};
  const tablePartitions = storage
    ? recorder.unkept(await readPartitions(collection.clickhouse, storage, replicaPathsOf(facts)))
    : NOT_READ;
  const since = {
    ...collection,
    scope: { ...scope, searchedMs: searchedAt(facts) },
    facts: { ...facts, tablePartitions },
  };
  return findRows(since, "Id look-up, again", fresh, observed({ ...rows.value, byId }, rows.evidence));
}

/** Where only a missing id speaks against a record, a row policy would make a written row look lost. */
async function unlessHidden(
  { scope, facts, clickhouse }: TableCollection,
  entries: Entry[],
): Promise<Observed<RowsFound>> {
  const { rows, table } = facts;
  const restsOnId = ({ decision }: Entry): boolean =>
    decision.method === "identity" && !!decision.coverageGap && needsReplay(bucketOf(decision));
  const absent = entries.filter(restsOnId).flatMap(({ record }) => record ?? []);
  if (!rows.ok || !table.ok || rows.value.doubt || absent.length === 0) return rows;
  const searched = searchOrder(valueOf(facts.tablePartitions), absent).flatMap((ids) => ids ?? []);
  const counted = await readRowsShown(clickhouse, table.value, searched.length > 0 ? searched : null, scope.searchedMs);
  // Without system.parts no count can be compared, and the ids are all that such a user has.
  if (!counted.ok && !counted.reason.includes("ACCESS_DENIED")) {
    const { reason, remedy } = counted;
    return observed({ ...rows.value, doubt: { reason, remedy } }, evidenceOf(counted, rows));
  }
  const doubt = {
    reason: "The table shows Rowtrace's user fewer rows than its parts hold, as a row policy would.",
    remedy: "Give that user a row policy that shows every row of the table.",
  };
  const hides = counted.ok && counted.value.shown < counted.value.held;
  return observed({ ...rows.value, doubt: hides ? doubt : null }, evidenceOf(rows, counted));
}

/** The rows that matter are few among thousands, so they get a look-up of their own for a person to read. */
async function showExceptions(collection: TableCollection, entries: Entry[]): Promise<string[]> {
  const { facts } = collection;
  if ((valueOf(facts.rows)?.byId.size ?? 0) <= MOST_EXCEPTIONS_SHOWN) return [];
  const exceptions = entries.flatMap(({ record, decision }) => {
    const ordinary = ["present", "byDesign"].includes(bucketOf(decision)) && !decision.duplicates;
    return record && decision.method === "identity" && !ordinary ? [record] : [];
  });
  if (exceptions.length === 0) return [];
  return (await findRows(collection, "Ids in question", exceptions.slice(0, MOST_EXCEPTIONS_SHOWN))).evidence;
}

/** A wrong field or column would make every record look lost. So some id must be found before a miss counts. */
async function calibrated(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { facts } = collection;
  const { rows } = facts;
  const anyFound = (found: Observed<RowsFound>): boolean =>
    [...(valueOf(found)?.byId.values() ?? [])].some((own) => own.length > 0);
  if (!rows.ok || rows.value.doubt || rows.value.byId.size === 0 || anyFound(rows)) return rows;
  const anyRow = await findAnyRow(collection, rowMakers(facts.records));
  if (valueOf(anyRow) === false) return observed(rows.value, evidenceOf(rows, anyRow));

  const spans = planNeighbours(facts);
  const neighbours = await readRecords(collection, "Neighbouring records", spans);
  const probe =
    spanCount(spans) > 0 ? await findRows(collection, "Id look-up of neighbours", rowMakers(neighbours)) : rows;
  const doubt = {
    reason: "The table has rows, but none with the id of any record in the window or sampled outside it.",
    remedy: valueOf(facts.table)?.ttl
      ? "The table's TTL may have deleted them all. Run on a window whose rows it still keeps."
      : "If some of them should be there, check that `identity` names the right field and column, and that `sink` names the right table.",
  };
  return observed(
    { ...rows.value, doubt: anyFound(probe) ? null : doubt },
    evidenceOf(rows, probe, neighbours, anyRow),
  );
}

/** Whether the sample, or the logs, give a reason not to take the ledger's word for the rest. */
function surprised({ scope, facts }: TableCollection): boolean {
  const placement = Placement.of(scope, valueOf(facts.table));
  if (scope.identity === null && placement === null) return false;
  const received = new Set(valueOf(facts.arrivals)?.map((arrival) => arrival.partitionId));
  const strayed = (valueOf(facts.tablePartitions) ?? []).some(
    ({ id, times }) =>
      received.has(id) && (times ? Math.abs(times.toMs - scope.fromMs) > STRAY_PARTITION_MS : id.startsWith("1970")),
  );
  if (strayed || placement?.zonesDiffer(scope.fromMs)) return true;
  return classify(scope, facts).entries.some(
    ({ decision }) =>
      decision.logged &&
      (!["present", "byDesign"].includes(bucketOf(decision)) ||
        ((decision.duplicates ?? 0) > 0 && !decision.rewritten)),
  );
}
