import { bucketOf } from "@/lib/core/classification";
import { positionIn } from "@/lib/core/consumer-position";
import type { Cell } from "@/lib/core/evidence/recorder";
import { MASKED } from "@/lib/model/evidence";
import { allRecords, type TopicRecord } from "@/lib/model/facts/records";
import type { GroupDifference, HopCheck, RouteChecked, Trace } from "@/lib/model/facts/route";
import { dotted } from "@/lib/model/facts/table";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { NOT_READ, observed, valueOf, type Observed } from "@/lib/model/observed";
import { clip } from "@/lib/wording/count";
import { classify } from "../classify/window";
import type { Step } from "../client/definitions";
import { readSetAside } from "../client/kafka-consumers";
import type { TableCollection } from "../client/session";
import { lookupSubject } from "../table/collect-rows";
import { keepingOf, writtenPositions } from "./discover";
import { fromRecords, fromTable, type Input } from "./inputs";
import { UNSURE } from "./match";
import { repairOf } from "./repair";
import { checkGroups } from "./rollups";
import { StepCheck } from "./step-check";
import { takesErrors, traceOf } from "./trace";
import { vet } from "./vetting";

const RECORDS_PER_BATCH = 20_000;
const BYTES_PER_BATCH = 32 * 2 ** 20;
const CLOCK_SKEW_MS = 3_600_000;

/** The records that the consumer has passed, and that are meant to have gone into ClickHouse. */
function dueRecords({ scope, facts }: TableCollection): TopicRecord[] {
  return classify(scope, facts).entries.flatMap(({ record, decision }) => {
    const isPassed = record && record.offset < (positionIn(record.partition, facts) ?? 0n);
    const isLeftOut = decision.method === "kafka" || bucketOf(decision) === "deadLettered";
    return isPassed && !isLeftOut ? [record] : [];
  });
}

export function inBatches(records: TopicRecord[]): TopicRecord[][] {
  const batches: TopicRecord[][] = [];
  let bytes = Infinity;
  for (const record of records) {
    if (bytes > BYTES_PER_BATCH || batches.at(-1)?.length === RECORDS_PER_BATCH) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(record);
    bytes += record.bytes ?? 0;
  }
  return batches;
}

/** Follows one batch down the route. Where the run has found the records' rows by id, the steps after start from those. */
async function follow(
  collection: TableCollection,
  checks: StepCheck[],
  batch: TopicRecord[],
  broken: Set<TopicRecord>,
): Promise<void> {
  const subject = collection.facts.rows.ok ? valueOf(lookupSubject(collection)) : null;
  const outputs = new Map<StepCheck | null, Input | null>();
  let isTaken = false;
  const inputOf = (check: StepCheck, read: Observed<Input>): Input | null => {
    if (!read.ok) check.giveUp(read);
    for (const record of valueOf(read)?.broken ?? []) broken.add(record);
    return valueOf(read);
  };
  for (const check of checks) {
    const { table, hop } = check.step;
    const isFound = subject && table && check.isOfStorage && keepingOf(table) === "rows";
    const isPlain = isFound && !hop;
    const first =
      hop || !table || !check.selects.ok || isPlain
        ? null
        : inputOf(check, await fromRecords(collection, table, batch));
    const input = hop ? outputs.get(check.parent) : first;
    outputs.set(check, input ? await check.run(input) : null);
    if (hop && !input) check.doubt ??= check.parent?.doubt ?? null;
    if (!isFound || (hop && !checks.some(({ parent }) => parent === check))) continue;
    // A table that two views fill has one set of rows.
    const stored = isTaken ? null : inputOf(check, await fromTable(collection, table, subject, batch));
    isTaken = true;
    outputs.set(check, stored);
    for (const record of stored?.numbers.flatMap((number) => stored.records[number] ?? []) ?? [])
      check.found.add(record);
  }
}

/** What was worked out from the records holds only as far as the rows that were found agree with it. */
function crossCheck({ facts }: TableCollection, checks: StepCheck[], broken: Set<TopicRecord>): void {
  const found = valueOf(facts.rows)?.byId;
  const sharing = groupBy(allRecords(facts.records), ({ id }) => id);
  const hasOwnRow = ({ id, eventMs }: TopicRecord): boolean =>
    sharing.get(id)?.length === 1 &&
    !valueOf(facts.rows)?.rivals?.has(id ?? "") &&
    !!found
      ?.get(id ?? "")
      ?.some((row) => row.eventMs === null || eventMs === null || Math.abs(row.eventMs - eventMs) < 1000);
  const storage = checks.filter(({ isOfStorage }) => isOfStorage);
  for (
    let check = storage.length === 1 && storage[0]?.step.table?.feeders.length === 1 ? storage[0] : null;
    check;
    check = check.parent
  ) {
    const dropped = [...check.fates].filter(([, { says }]) => says === "dropped").map(([record]) => record);
    if (!dropped.some(hasOwnRow)) continue;
    check.doubt ??= {
      reason:
        "The table has rows of records that the view now leaves out, so it was another view then, or the writer changes the records.",
      remedy: "Investigate a window from after the change.",
    };
    for (const record of dropped) check.fates.set(record, UNSURE);
  }
  if (valueOf(facts.route)?.kafkaTable) return;
  // Such a record was sent without the field that is wrong, so all that it can show is that it has no row.
  for (const { fates } of checks)
    for (const record of broken)
      if (fates.has(record) && fates.get(record)?.says !== "lacks") fates.set(record, UNSURE);
}

async function listed(
  { recorder }: TableCollection,
  title: string,
  columns: string[],
  rows: Cell[][],
): Promise<string[]> {
  return rows.length === 0 ? [] : recorder.derive(title, "Worked out from this stage's other queries.", columns, rows);
}

async function isFirstToTell({ recorder, facts }: TableCollection, { step }: StepCheck, key: string): Promise<boolean> {
  const { topic } = facts.target;
  const group = `Group ${key} of ${step.table ? dotted(step.table) : ""}`;
  return (await recorder.once(group, () => Promise.resolve(topic))) === topic;
}

async function resultOf(
  collection: TableCollection,
  check: StepCheck,
  traces: Map<TopicRecord, Trace>,
): Promise<HopCheck> {
  const { mask } = collection.recorder;
  const fates = [...check.fates].filter(([record]) =>
    takesErrors(check.step) ? traces.get(record)?.unparsed : !traces.get(record)?.unparsed,
  );
  const dropped = fates.flatMap(([record, fate]) =>
    fate.says === "dropped" ? [{ record, clause: clip(fate.clause, 200) }] : [],
  );
  const lost = fates.filter(([record]) => traces.get(record)?.lostAt === check.step.hop?.id);
  // The rows of a record that the table before has twice are there twice too.
  const isInherited = (record: TopicRecord): boolean => {
    const before = check.parent?.fates.get(record);
    return before?.says === "whole" && before.surplus > 0;
  };
  const doubled = fates.flatMap(([record, fate]) =>
    fate.says === "whole" && fate.surplus > 0 && !isInherited(record) ? [{ record, ...fate }] : [],
  );
  // A group's key and totals come from any of the fields.
  const differences = await Promise.all(
    check.mismatches.map(async ({ direction, key, measure, expected, held, rows }): Promise<GroupDifference> => ({
      direction,
      measure,
      rows,
      ...(mask ? { key: MASKED, expected: MASKED, held: MASKED } : { key: clip(key, 200), expected, held }),
      ...(!(await isFirstToTell(collection, check, key)) && { isAnothers: true }),
    })),
  );
  const placeOf = ({ partition, offset, id }: TopicRecord): Cell[] => [partition, offset, id];
  const places = ["partition", "offset", "id"];
  const lists = [
    await listed(
      collection,
      "Groups that differ",
      ["group", "column", "should be", "is"],
      differences.map(({ key, measure, expected, held }) => [key, measure, expected, held]),
    ),
    await listed(
      collection,
      "Records that it lost",
      places,
      lost.map(([record]) => placeOf(record)),
    ),
    await listed(
      collection,
      "Records with surplus rows",
      [...places, "surplus"],
      doubled.map(({ record, surplus }) => [...placeOf(record), surplus]),
    ),
    await listed(
      collection,
      "Records that it leaves out",
      [...places, "by"],
      dropped.map(({ record, clause }) => [...placeOf(record), clause]),
    ),
  ];
  const whollyLost = lost.flatMap(([record, fate]) => (fate.says === "lacks" && !fate.some ? [record] : []));
  return {
    records: fates.length,
    lacking: lost.length,
    passedOn: fates.filter(([, { says }]) => says === "whole").length,
    dropped: [...groupBy(dropped, ({ clause }) => clause)].map(([clause, own]) => ({ clause, records: own.length })),
    unsure: fates.filter(([, { says }]) => says === "unsure").length,
    surplus: check.isOfStorage ? 0 : sumOf(doubled, ({ surplus }) => surplus),
    groups: check.comparing?.by === "group" ? { count: check.groups.size, differences } : null,
    doubt: check.doubt && { reason: check.doubt.reason, remedy: check.doubt.remedy },
    leftOut: check.comparing?.leftOut ?? [],
    changedMs: check.changedSince(fates.map(([record]) => record)),
    repair: repairOf(collection, check, whollyLost),
    evidence: [...lists.flat(), ...check.evidence],
  };
}

/** Checks each hop of the route on the records that the run has read. */
export async function collectHops(collection: TableCollection): Promise<Observed<RouteChecked>> {
  const { clickhouse, facts, scope } = collection;
  if (!facts.route.ok) return facts.route;
  if (!facts.records.ok) return facts.records;
  const byStep = new Map<Step | null, StepCheck>();
  for (const step of clickhouse.steps)
    byStep.set(step, new StepCheck(collection, step, byStep.get(step.parent) ?? null, await vet(clickhouse, step)));
  const checks = [...byStep.values()];
  const [first] = checks;
  if (!first || (checks.length === 1 && facts.rows.ok)) return NOT_READ;
  const due = dueRecords(collection);
  const broken = new Set<TopicRecord>();
  for (const batch of inBatches(due)) await follow(collection, checks, batch, broken);
  for (const check of checks) await checkGroups(collection, check);
  crossCheck(collection, checks, broken);

  const { kafkaTable } = facts.route.value;
  // Rows that are like the records' say no more of the writer's own table than its logs do, unless they have offsets.
  const goesByLogs = first.isOfStorage && (facts.rows.ok || writtenPositions(collection).offset === undefined);
  const letters =
    kafkaTable?.errorMode === "dead_letter_queue"
      ? await readSetAside(clickhouse, kafkaTable.name, facts.target.topic ?? "", scope.fromMs - CLOCK_SKEW_MS)
      : null;
  const traces = new Map(
    due.map((record) => {
      const isLetter = !!letters && !!valueOf(letters)?.has(`${record.partition}:${record.offset}`);
      const trace = traceOf(record, checks, isLetter || (!!kafkaTable && broken.has(record)));
      // ClickHouse writes that queue some seconds late, so a record that it lacks may yet be there.
      if (letters && trace.unparsed) trace.unparsed = isLetter ? "kept" : null;
      return [record, goesByLogs ? { ...trace, table: null } : trace];
    }),
  );
  const hops: RouteChecked["hops"] = new Map();
  for (const check of checks)
    if (check.step.hop) hops.set(check.step.hop.id, await resultOf(collection, check, traces));
  const doubt =
    first.isOfStorage && !goesByLogs && first.doubt ? { reason: first.doubt.reason, remedy: first.doubt.remedy } : null;
  const fates = new Map(checks.map((check) => [check.step.hop?.id ?? null, check.fates]));
  return observed({ hops, traces, fates, doubt }, [...first.evidence, ...(letters?.evidence ?? [])]);
}
