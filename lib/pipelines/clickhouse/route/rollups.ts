import { code } from "@/lib/core/phrases";
import { timeType } from "@/lib/kafka/identity/column-type";
import type { HopCheck } from "@/lib/model/facts/route";
import { dotted } from "@/lib/model/facts/table";
import { least } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import type { RouteTable } from "../client/definitions";
import { readTableHolders, readTotals, type Side } from "../client/hops";
import type { TableCollection } from "../client/session";
import { nested, tableIdentifier } from "../client/sql";
import { keepingOf } from "./discover";
import { doubtOfRemoval, doubtOfSpread, hasOtherTopics, isWholeTopic, LAGGING, tooLarge } from "./doubts";
import { wholeOf } from "./inputs";
import type { Comparing } from "./keys";
import { AMISS, matchGroups, UNSURE, type GroupMismatch } from "./match";
import type { Rows } from "./rows";
import { SECOND_LOOK_MS, type StepCheck } from "./step-check";

// A group takes in records from outside the window too, so it is compared whole: with all that the table before has of it.

type Doubt = HopCheck["doubt"];

const MOST_LOOKS = 4;
// Those who set a pipeline up make its tables and views one after another.
const SET_UP_MS = 60_000;

/** The nearest table before that keeps its rows, and what the steps since make of all of them. */
function fromSource({ parent }: StepCheck): { source: RouteTable; rows: Rows } | null {
  if (!parent?.step.table) return null;
  if (parent.keepsRows) return { source: parent.step.table, rows: wholeOf(parent.step.table) };
  const before = fromSource(parent);
  return before && parent.step.table.feeders.length <= 1
    ? { ...before, rows: parent.rowsFrom(before.rows).held }
    : null;
}

interface Look {
  mismatches: Map<string, GroupMismatch>;
  /** The groups that the table before, or the records, have anything of. */
  made: Set<string>;
  mayLag: boolean;
}

async function look(
  collection: TableCollection,
  check: StepCheck,
  table: RouteTable,
  comparing: Comparing,
  differing: Set<string> | null,
): Promise<Observed<Look>> {
  const { clickhouse } = collection;
  const before = fromSource(check);
  const [own, others] = [
    await readTableHolders(collection, table),
    before && (await readTableHolders(collection, before.source)),
  ];
  if (!own.ok) return own;
  if (others?.ok === false) return others;
  const [batch] = check.batches;
  // A group's name is made of records' values, which a run keeps only where there is trouble.
  const what = { ...comparing, bounds: check.bounds, showsGroups: differing !== null };
  const held: Side = { name: "held", rows: tableIdentifier(table.readAs), holders: own.value };
  const whole: Side[] = before
    ? [{ name: "expected", rows: nested(check.rowsFrom(before.rows).held.query), holders: others?.value ?? null }]
    : [];
  const sent =
    !before && batch
      ? await readTotals(
          clickhouse,
          "The records' totals",
          [{ name: "expected", rows: nested(batch.rows.query), holders: null }],
          what,
          batch.attach(batch.numbers),
        )
      : observed([], []);
  if (!sent.ok) return sent;
  const read = await readTotals(
    clickhouse,
    `Totals in ${table.readAs.table}`,
    [...whole, held],
    what,
    differing ?? new Set(check.groups.keys()),
  );
  if (!read.ok) return read;
  const totals = [...sent.value, ...read.value];
  const made = new Set(totals.filter(({ side }) => side === "expected").map(({ key }) => key));
  const mayLag = own.value.mayLag || (others?.value.mayLag ?? false);
  return observed({ mismatches: matchGroups(totals, comparing), made, mayLag }, [...sent.evidence, ...read.evidence]);
}

/** The time from which records can be in the window's groups. */
function startOfGroups({ scope }: TableCollection, check: StepCheck): number {
  const times = check.comparing?.keys.bounded.flatMap((column) =>
    timeType(column.type) ? Number(check.bounds.get(column.name)?.[0]) : [],
  );
  return Math.max(0, Math.min(least(times ?? []) ?? 0, scope.fromMs));
}

function fedFromOutside({ facts }: TableCollection): NonNullable<Doubt> {
  const others = hasOtherTopics(facts);
  return {
    reason: `Its groups also take in ${others ? "other topics' records" : "records from outside the window"}, and no table before it keeps their rows.`,
    remedy: `Keep the rows in a table that the view reads${others ? "" : ", or investigate a window that holds whole groups"}.`,
  };
}

/** Without a table before it, a total is held against the window's records alone. Others' can make up for a loss. */
async function hasOnlyWindow(collection: TableCollection, check: StepCheck): Promise<boolean> {
  const { topic, facts, scope, recorder } = collection;
  if (!topic || hasOtherTopics(facts)) return false;
  const earlier = await topic.bounds(startOfGroups(collection, check), scope.fromMs, "Offsets since the groups began");
  const { partitions = [], unreadable } = valueOf(recorder.unkept(earlier)) ?? {};
  return unreadable?.length === 0 && partitions.every((own) => own.windowStart === own.windowEnd);
}

/** Why a difference in this direction need be no fault of the hop. */
async function whyNotAmiss(
  collection: TableCollection,
  check: StepCheck,
  table: RouteTable,
  direction: GroupMismatch["direction"],
): Promise<(NonNullable<Doubt> & { isAmiss?: true }) | null> {
  const source = fromSource(check)?.source;
  const [name, { view }] = [code(dotted(table.readAs)), check.step];
  const remedy = "Compare the two by hand.";
  const sinceMs = startOfGroups(collection, check);
  if (direction === "over") {
    if (table.feeders.length > 1) return { reason: `Several views write to ${name}.`, remedy };
    if (!source) return isWholeTopic(collection) ? null : fedFromOutside(collection);
    if (keepingOf(source) !== "rows")
      return { reason: `${code(dotted(source))} has folded rows that the view saw one by one.`, remedy };
    return (
      (await doubtOfSpread(collection, check.parent?.step ?? check.step)) ?? doubtOfRemoval(collection, source, sinceMs)
    );
  }
  const isLater = source && view && view.changedMs > source.changedMs + SET_UP_MS;
  if (isLater && view.changedMs > sinceMs && view.changedMs < collection.scope.fromMs)
    return {
      reason: "The view is younger than its groups, which may lack only what came before it.",
      remedy: `Fill ${name} for the time before the view.`,
    };
  if (
    !source &&
    check.batches[0]?.basis === "guessed" &&
    ![...check.fates.values()].some(({ says }) => says === "whole")
  )
    return { reason: "No group matches, so the writer may change the records on their way.", remedy };
  const spread = await doubtOfSpread(collection, check.step);
  const removal = spread ? null : await doubtOfRemoval(collection, table, sinceMs);
  return spread ?? (removal && { ...removal, isAmiss: true });
}

/** Settles the records of each group that the window touches. */
export async function checkGroups(collection: TableCollection, check: StepCheck): Promise<void> {
  const { comparing, step } = check;
  const { table } = step;
  if (!table || comparing?.by !== "group" || check.groups.size === 0) return;
  const source = fromSource(check)?.source;
  const isTimed = comparing.keys.bounded.some(({ type }) => timeType(type));
  const unfit =
    tooLarge(collection, source ?? table, isTimed) ??
    (comparing.measures.length === 0
      ? {
          reason: "None of its columns can be added up exactly, or is filled by this view alone.",
          remedy: "Give the rollup a count of this view's rows.",
        }
      : null) ??
    (!source && check.batches.length > 1
      ? {
          reason: "No table before it keeps the rows, and there are too many records to send at once.",
          remedy: "Investigate a shorter window.",
        }
      : null);
  check.doubt ??= unfit;
  if (unfit) return;

  // While rows arrive, the two sides are never read at quite the same moment. A real difference is the same each time.
  const [open, amiss] = [
    new Map<string, GroupMismatch | null>([...check.groups.keys()].map((key) => [key, null])),
    new Map<string, GroupMismatch>(),
  ];
  // A lost row need change no least or greatest value, and may well change a column that is not compared.
  const isTelling =
    comparing.leftOut.length === 0 || comparing.measures.some(({ merge }) => /^(sum|count)/.test(merge));
  let mayLag = false;
  for (let looks = 0; looks < MOST_LOOKS && open.size > 0; looks++) {
    if (looks > 0) await collection.recorder.pause(SECOND_LOOK_MS);
    const seen = await look(collection, check, table, comparing, looks === 0 ? null : new Set(open.keys()));
    if (!seen.ok) {
      check.giveUp(seen);
      return;
    }
    check.keep(seen, 4);
    mayLag = seen.value.mayLag;
    for (const [key, earlier] of open) {
      const mismatch = seen.value.mismatches.get(key);
      if (mismatch && mismatch.signature !== earlier?.signature) open.set(key, mismatch);
      else open.delete(key);
      if (mismatch && !open.has(key)) amiss.set(key, mismatch);
      if (mismatch || !seen.value.made.has(key) || !isTelling) continue;
      for (const record of check.groups.get(key) ?? []) check.fates.set(record, { says: "whole", rows: 1, surplus: 0 });
    }
  }
  if (open.size > 0)
    check.doubt ??= {
      reason: "Some of its totals kept changing while they were read.",
      remedy: "Run again once those groups are complete.",
    };

  if (!isTelling || [...amiss.values()].some(({ mayBeRounding }) => mayBeRounding))
    check.doubt ??= {
      reason: "Its totals need not show a missing row, or may differ only by rounding.",
      remedy: "Give the rollup a count.",
    };

  const removed = new Set<string>();
  for (const direction of ["over", "short"] as const) {
    // Rows that cancel each other wrongly are dropped at a merge, so only a group that is gone says anything.
    const own = [...amiss].filter(
      ([, one]) =>
        one.direction === direction && !one.mayBeRounding && (one.isAbsent || !table.engine.includes("Collapsing")),
    );
    const doubt = own.length === 0 ? null : mayLag ? LAGGING : await whyNotAmiss(collection, check, table, direction);
    check.doubt ??= doubt;
    if (doubt && "isAmiss" in doubt) for (const [key] of own) removed.add(key);
    for (const [key, mismatch] of doubt ? [] : own) {
      check.mismatches.push(mismatch);
      for (const record of check.groups.get(key) ?? []) {
        if (mismatch.isAbsent) check.fates.set(record, { says: "lacks", some: false });
        else check.fates.set(record, direction === "over" ? { says: "whole", rows: 1, surplus: 0 } : UNSURE);
      }
    }
  }
  const agreeing = source ? [] : [...check.groups.keys()].filter((key) => !amiss.has(key) && !open.has(key));
  const isAnyOver = [...amiss.values()].some(({ direction }) => direction === "over") && !isWholeTopic(collection);
  if (agreeing.length > 0 && (isAnyOver || !(await hasOnlyWindow(collection, check)))) {
    check.doubt ??= fedFromOutside(collection);
    for (const key of agreeing) open.set(key, null);
  }
  // A record can be in several groups, and is whole only if none of them is open, or differs for a doubtful reason.
  const reported = new Set(check.mismatches);
  const doubted = [...amiss].flatMap(([key, mismatch]) => (reported.has(mismatch) ? [] : key));
  for (const key of [...open.keys(), ...doubted, ...removed])
    for (const record of check.groups.get(key) ?? []) check.fates.set(record, removed.has(key) ? AMISS : UNSURE);
}
