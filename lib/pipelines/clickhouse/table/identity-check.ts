import { bucketOf, type Entry } from "@/lib/core/classification";
import { groupIsEmpty } from "@/lib/core/consumer-position";
import { needsReplay } from "@/lib/core/recovery";
import { readRecords, spanCount } from "@/lib/kafka/topic/collect-records";
import type { RowsFound } from "@/lib/model/facts/records";
import { sumOf } from "@/lib/model/grouping";
import { evidenceOf, mapObserved, NOT_READ, observed, valueOf, type Observed } from "@/lib/model/observed";
import { sizeOf } from "@/lib/model/span";
import { classify } from "../classify/window";
import { readRowsShown } from "../client/hidden-rows";
import type { TableCollection } from "../collection";
import { findOwners } from "./collect-owners";
import { findAnyRow, findRows } from "./collect-rows";
import { findRespelled } from "./collect-spellings";
import { compareValues, findOutranked } from "./collect-values";
import { Placement } from "./placement";
import { planEverything, planGapsAndSample, planLater, planNeighbours, planSequels } from "./read-plan";
import { RecordCheck, rowMakers, type Checked } from "./record-check";

const MOST_EXCEPTIONS_SHOWN = 200;
const WRITE_IN_FLIGHT_MS = 5000;
const STRAY_PARTITION_MS = 366 * 86_400_000;

/** Reads records from Kafka and looks their ids up: all of a small window, or the gaps and a sample of a large one. */
export async function checkIdentities(collection: TableCollection): Promise<Checked> {
  const check = new RecordCheck(collection);
  const enough = await checkSequels(collection, check, await checkEnough(collection, check));
  const respelled = {
    ...enough,
    rows: await findRespelled({ ...collection, facts: { ...collection.facts, ...enough } }),
  };
  const versioned = await checkLaterVersions(
    collection,
    check,
    await compared(collection, await lookedAgain(collection, respelled)),
  );
  const checked = {
    ...versioned,
    rows: await findOwners({ ...collection, facts: { ...collection.facts, ...versioned } }),
  };
  const whole = { ...collection, facts: { ...collection.facts, ...checked } };
  if (!checked.rows.ok) return checked;
  const { entries } = classify(whole.scope, whole.facts);
  const [shown, rows] = await Promise.all([showExceptions(whole, entries), unlessHidden(whole, entries)]);
  return { ...checked, rows: { ...rows, evidence: [...shown, ...rows.evidence] } };
}

async function compared(collection: TableCollection, checked: Checked): Promise<Checked> {
  const facts = { ...collection.facts, ...checked };
  const rows = await compareValues({ ...collection, facts });
  return { ...checked, rows: await findOutranked({ ...collection, facts: { ...facts, rows } }) };
}

/** A row that has the values of no record in the window may be a version from after it. */
async function checkLaterVersions(collection: TableCollection, check: RecordCheck, checked: Checked): Promise<Checked> {
  const { scope } = collection;
  const facts = { ...collection.facts, ...checked };
  const { versions, outranked } = valueOf(checked.rows) ?? {};
  const isShared = (): boolean =>
    classify(scope, facts).entries.some(({ decision }) => decision.reason === "shared-id");
  if (!outranked?.size && !(versions?.size && isShared())) return checked;
  const { spans } = planLater(facts, {
    records: Math.min(check.roomAfter(checked.records), scope.limits.fullCheckRecords),
  });
  if (spanCount(spans) === 0) return checked;
  return compared(collection, await check.few("Later versions", { spans, cut: false }, checked));
}

/** Only a later row from the same partition shows that a consumer has emptied its buffer and left a record out. */
async function checkSequels(collection: TableCollection, check: RecordCheck, checked: Checked): Promise<Checked> {
  const { scope } = collection;
  const facts = { ...collection.facts, ...checked };
  if (scope.connector !== null) return checked;
  const open = classify(scope, facts).entries.filter(({ decision }) => decision.reason === "maybe-buffered");
  const plan = planSequels(facts, new Set(open.map(({ partition }) => partition)));
  return spanCount(plan.spans) > 0 ? check.few("Records after the window", plan, checked) : checked;
}

/** A plain consumer may write a partition's batches side by side, so one can be in flight behind a later one. */
async function lookedAgain(collection: TableCollection, checked: Checked): Promise<Checked> {
  const { scope, recorder } = collection;
  const facts = { ...collection.facts, ...checked };
  if (scope.connector !== null || groupIsEmpty(facts) || !checked.rows.ok) return checked;
  const fresh = classify(scope, facts).entries.flatMap(({ record, decision }) =>
    record && decision.reason === "absent" && record.timestampMs > facts.nowMs - scope.limits.stalledAfterMs
      ? [record]
      : [],
  );
  if (fresh.length === 0) return checked;
  await recorder.pause(WRITE_IN_FLIGHT_MS);
  const byId = new Map(checked.rows.value.byId);
  for (const { id } of fresh) byId.delete(id ?? "");
  const before = observed({ ...checked.rows.value, byId }, checked.rows.evidence);
  // The table's partitions were listed before the write.
  const anywhere = { ...collection, facts: { ...facts, tablePartitions: NOT_READ } };
  return { ...checked, rows: await findRows(anywhere, "Id look-up, again", fresh, before) };
}

/** Where only a missing id speaks against a record, a row policy would make a written row look lost. */
async function unlessHidden({ facts, clickhouse }: TableCollection, entries: Entry[]): Promise<Observed<RowsFound>> {
  const { rows, table } = facts;
  const restsOnId = ({ decision }: Entry): boolean =>
    decision.method === "identity" && !!decision.coverageGap && needsReplay(bucketOf(decision));
  if (!rows.ok || !table.ok || rows.value.doubt || !entries.some(restsOnId)) return rows;
  const counted = await readRowsShown(clickhouse, table.value);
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

async function checkEnough(collection: TableCollection, check: RecordCheck): Promise<Checked> {
  const { scope, facts } = collection;
  const { fullCheckRecords } = scope.limits;
  const size = sumOf(valueOf(facts.bounds)?.partitions ?? [], (bounds) =>
    sizeOf({ start: bounds.windowStart, end: bounds.windowEnd }),
  );
  const whole = size <= fullCheckRecords || scope.upstream === "ids";
  let checked = await check.many("Records", whole ? planEverything : planGapsAndSample, null);
  checked = { ...checked, rows: await calibrated({ ...collection, facts: { ...facts, ...checked } }) };
  if (whole || !surprised({ ...collection, facts: { ...facts, ...checked } })) return checked;

  const { records, rows } = await check.many("Remaining records", planEverything, checked);
  return { records: mapObserved(records, (read) => ({ ...read, widened: true })), rows };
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
