import { timeType } from "@/lib/kafka/identity/column-type";
import { gap, valueOf } from "@/lib/model/observed";
import type { TopicFigures } from "@/lib/model/reconciliation";
import { dayIn } from "@/lib/wording/time";
import { readFigure } from "../client/figures";
import { readTableHolders } from "../client/hops";
import { UNCACHED } from "../client/lookup";
import type { TableCollection } from "../client/session";
import { asDefined, identifier, nested, NOTHING, sql, tableIdentifier } from "../client/sql";
import { keepingOf } from "../route/discover";
import { LAGGING, tooLarge } from "../route/doubts";
import { wholeOf } from "../route/inputs";
import type { Figure } from "./figure";
import type { Leg } from "./lineage";

export type Hop = TopicFigures["hops"][number];
export type Figures = Omit<Hop, "name">;

export const without = (note: string, evidence: string[] = []): Figures => ({ count: null, sum: null, note, evidence });

export async function figuresOfTable(
  collection: TableCollection,
  figure: Figure,
  { table, step }: Leg,
  index: number,
): Promise<Figures> {
  const formula = figure.formulaAt(index);
  if (keepingOf(table) === "none") return without("It keeps no rows.");
  if (!formula) return without("The table no longer has the columns that were asked for.");
  const unfit = tooLarge(collection, table, formula.narrowing !== null);
  const holders = unfit ? gap(unfit.reason, unfit.remedy) : await readTableHolders(collection, table);
  if (!holders.ok) return without(`${holders.reason} ${holders.remedy}`, holders.evidence);
  if (holders.value.mayLag) return without(`${LAGGING.reason} ${LAGGING.remedy}`);

  // A report must read such a table with FINAL, or its figure would change with each merge.
  const stored = sql`${tableIdentifier(table.readAs)} ${/Replacing|Collapsing/.test(table.engine) ? sql`FINAL` : NOTHING}`;
  const whole = wholeOf(table);
  const numbered = sql`
    SELECT ${[...whole.columns.keys()].map(identifier)}, rowNumberInAllBlocks() AS ${asDefined(whole.tag)}
    FROM ${stored} WHERE ${formula.narrowing ?? 1}`;
  const rows = formula.from({ ...whole, query: numbered });
  const asking = {
    ...formula,
    isInPeriod: sql`${formula.narrowing && !formula.isOwn ? 1 : formula.isInPeriod} AND ${UNCACHED}`,
    count: formula.count?.(rows) ?? sql`0`,
  };
  const title = `The figure in ${table.readAs.table}`;
  const read = await readFigure(
    collection.clickhouse,
    title,
    formula.isOwn ? stored : nested(rows.query),
    holders.value,
    asking,
  );
  if (!read.ok) return without(`${read.reason} ${read.remedy}`, read.evidence);
  const [difference] = (step.hop && valueOf(collection.facts.hops)?.hops.get(step.hop.id)?.groups?.differences) ?? [];
  return {
    count: formula.count ? read.value.count : null,
    sum: formula.amount ? read.value.sum.toFixed() : null,
    note: formula.isOwn ? "" : "Worked out by running the views after it on its rows.",
    evidence: read.evidence,
    ...(difference && { rollup: `rollup-${difference.direction}` }),
    ...(formula.amount?.type.includes("Float") && { isFloat: true }),
  };
}

/**
 * A rollup by days goes on growing while today is checked. Where its groups were found sound, what the table before has
 * got since the period's end says by how much at most. It is read last, so that it holds all that the rollup did.
 */
export async function cameLater(
  collection: TableCollection,
  figure: Figure,
  index: number,
  before: Hop | undefined,
): Promise<Hop["later"]> {
  const {
    scope: { toMs, timezone },
    facts,
  } = collection;
  const [leg, earlier] = [figure.legs[index], figure.legs[index - 1]];
  const check = leg?.step.hop && valueOf(facts.hops)?.hops.get(leg.step.hop.id);
  const isByDays = (at: number): boolean => timeType(figure.formulaAt(at)?.time.type ?? "")?.dateOnly === true;
  const isOpen = dayIn(toMs - 1, timezone) === dayIn(toMs, timezone);
  if (
    !earlier ||
    !before ||
    !isOpen ||
    !isByDays(index) ||
    isByDays(index - 1) ||
    check?.doubt ||
    check?.groups?.differences.length !== 0
  )
    return undefined;
  const { count, sum } = await figuresOfTable(collection, figure.afterwards, earlier, index - 1);
  return { count, sum };
}
