import type { Fate, GroupDifference } from "@/lib/model/facts/route";
import { distinct, groupBy, sumOf } from "@/lib/model/grouping";
import type { Expected, GroupTotals } from "../client/hops";
import type { Comparing } from "./keys";

type Held = Omit<Expected, "record">;

export interface Matching {
  by: Comparing["by"];
  /** The rows were worked out from the table before, which holds every record of their ids. */
  isFromTable: boolean;
  /** Nothing but these records can have made such a row. */
  ownsSurplus: boolean;
}

export const UNSURE: Fate = { says: "unsure" };
export const AMISS: Fate = { says: "unsure", isAmiss: true };

const countOf = (rows: Held[] = []): number => sumOf(rows, ({ count }) => count);

/** What a table has of each record's rows. */
export function matchRows(
  expected: Expected[],
  held: Held[],
  { by, isFromTable, ownsSurplus }: Matching,
): Map<number, Fate> {
  const [wantedByRow, heldByRow] = [groupBy(expected, ({ row }) => row), groupBy(held, ({ row }) => row)];
  const [wantedByKey, heldByKey] = [groupBy(expected, ({ key }) => key), groupBy(held, ({ key }) => key)];
  // A row under a record's key that no record accounts for may be that record's, with other values.
  const spareUnder = (key: string): number => countOf(heldByKey.get(key)?.filter(({ row }) => !wantedByRow.has(row)));
  const lastHeld = (key: string): number =>
    wantedByKey.get(key)?.findLast(({ row }) => heldByRow.has(row))?.record ?? -1;

  const judge = ({ record, row, key, count }: Expected): { lacking: number; surplus: number } | null => {
    const [wanted, has] = [countOf(wantedByRow.get(row)), countOf(heldByRow.get(row))];
    const whole = { lacking: 0, surplus: 0 };
    if (by === "version")
      return has > 0 || lastHeld(key) > record ? whole : heldByKey.has(key) ? null : { lacking: count, surplus: 0 };
    if (has > wanted && by === "row" && !ownsSurplus) return null;
    if (has >= wanted)
      return { lacking: 0, surplus: ownsSurplus && wantedByRow.get(row)?.at(-1)?.record === record ? has - wanted : 0 };
    if (spareUnder(key) > 0)
      return isFromTable && countOf(heldByKey.get(key)) >= countOf(wantedByKey.get(key)) ? whole : null;
    // Of several records that make the same row, nothing says whose is the one that is there.
    return has === 0 || wanted === count ? { lacking: count - has, surplus: 0 } : null;
  };
  const fates = [...groupBy(expected, ({ record }) => record)].map(([record, own]): [number, Fate] => {
    const results = own.flatMap((one) => judge(one) ?? []);
    const lacking = sumOf(results, (result) => result.lacking);
    if (results.length < own.length) return [record, UNSURE];
    if (lacking > 0) return [record, { says: "lacks", some: lacking < countOf(own) }];
    return [record, { says: "whole", rows: countOf(own), surplus: sumOf(results, ({ surplus }) => surplus) }];
  });
  return new Map(fates);
}

export interface GroupMismatch extends GroupDifference {
  /** The rollup has no row of the group. */
  isAbsent: boolean;
  mayBeRounding: boolean;
  /** The same for two readings only if the same rows are amiss in both. */
  signature: string;
}

/** The groups whose totals differ, by their keys' hashes. */
export function matchGroups(totals: GroupTotals[], { measures }: Comparing): Map<string, GroupMismatch> {
  const mismatches = [...groupBy(totals, ({ key }) => key)].flatMap(([key, sides]): [string, GroupMismatch][] => {
    const [expected, held] = (["expected", "held"] as const).map((side) => sides.find((one) => one.side === side));
    const differing = measures.flatMap((measure, index) => {
      // A Summing table deletes a row whose sums are all zero.
      const [want = "0", has = "0"] = [expected?.totals[index], held?.totals[index]];
      const gap = Number(want) - Number(has);
      const share = Math.abs(gap) / Math.max(1, Math.abs(Number(want)));
      const isSame = want === has || (measure.isFloat && share <= 1e-11);
      const isShort = /^min/.test(measure.merge) ? gap < 0 : Math.abs(Number(has)) < Math.abs(Number(want));
      return isSame ? [] : [{ ...measure, want, has, gap, share, isShort }];
    });
    // Floats add up differently in another order. A count that agrees says that no more than that has happened.
    const isRounding = differing.every(({ isFloat, share }) => isFloat && share <= 1e-4);
    const isCounted = measures.some(({ counts }) => counts);
    if (isRounding && isCounted) return [];
    const counter = differing.find(({ counts }) => counts);
    const shown = differing.find(({ counts, merge }) => !counts && merge.startsWith("sum")) ?? counter ?? differing[0];
    if (!shown) return [];
    const mismatch: GroupMismatch = {
      direction: !held || (counter ?? shown).isShort ? "short" : "over",
      key: sides[0]?.shown ?? "",
      measure: shown.column,
      expected: shown.want,
      held: shown.has,
      rows: counter ? Math.abs(counter.gap) : null,
      isAbsent: !held,
      mayBeRounding: !!held && (isRounding || (isCounted && differing.every(({ isFloat }) => isFloat))),
      signature: distinct(
        differing.filter(({ merge }) => /^(sum|count)/.test(merge)).map(({ gap }) => gap.toPrecision(4)),
      ).join(),
    };
    return [[key, mismatch]];
  });
  return new Map(mismatches);
}
