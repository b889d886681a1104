import { bucketOf } from "@/lib/core/classification";
import { buildCase } from "@/lib/core/case";
import { totalOf } from "@/lib/core/decimal";
import { isInTable } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import { dotted } from "@/lib/model/facts/table";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { gap, mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import type { Cause, TopicFigures } from "@/lib/model/reconciliation";
import { plural } from "@/lib/wording/count";
import { classify } from "../classify/window";
import { readFigure } from "../client/figures";
import { readTableHolders } from "../client/hops";
import { UNCACHED } from "../client/lookup";
import type { TableCollection } from "../client/session";
import { asDefined, identifier, nested, NOTHING, sql, tableIdentifier } from "../client/sql";
import { keepingOf } from "../route/discover";
import { LAGGING, tooLarge } from "../route/doubts";
import { wholeOf } from "../route/inputs";
import { changesOf, type Judged } from "./causes";
import { Figure } from "./figure";
import type { Leg } from "./lineage";
import { collectShares } from "./shares";

type Hop = TopicFigures["hops"][number];
type Figures = Omit<Hop, "name">;

const without = (note: string, evidence: string[] = []): Figures => ({ count: null, sum: null, note, evidence });

async function figuresOfTable(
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

/** A figure for part of the records would pass for the whole. */
function judgedRecords({ scope, facts }: TableCollection): Observed<Judged[]> {
  if (!facts.records.ok) return facts.records;
  const { entries, incomplete } = buildCase(scope, facts, classify(scope, facts));
  const { shortfall } = facts.records.value;
  if (shortfall) return gap(shortfall.reason, shortfall.remedy);
  if (incomplete || entries.some(({ record }) => record === null))
    return gap("Kafka no longer has all of the period's records, or did not give them.", "See the Kafka stage.");
  const makers = entries.flatMap(({ record, decision }) => (record && !record.tombstone ? [{ record, decision }] : []));
  const written = makers.filter(({ decision }) => isInTable(bucketOf(decision)) || decision.logged);
  const latest = new Map(
    written.sort((a, b) => a.record.timestampMs - b.record.timestampMs).map(({ record }) => [record.id, record]),
  );
  return observed(
    makers.map((one) => ({
      ...one,
      isOutdated: one.record.id !== null && (latest.get(one.record.id) ?? one.record) !== one.record,
    })),
    [],
  );
}

async function figuresOfTopic(
  collection: TableCollection,
  figure: Figure,
  tables: Hop[],
): Promise<{ topic: Figures; causes: Cause[] }> {
  const { scope, facts, recorder } = collection;
  const { legs, cutOff } = figure;
  const measured = tables.flatMap(({ count, sum }, index) => (count !== null || sum !== null ? index : []));
  const judged = cutOff === null ? judgedRecords(collection) : gap(cutOff, "");
  const read = judged.ok
    ? await collectShares(
        collection,
        figure,
        measured,
        judged.value.map(({ record }) => record),
      )
    : judged;
  if (!read.ok || !judged.ok)
    return {
      topic: read.ok ? without("") : without(`${read.reason} ${read.remedy}`.trim(), read.evidence),
      causes: [],
    };
  const { byRecord, lacksAmounts, unreadable } = read.value;
  const hasSum = figure.amount !== null && !lacksAmounts;
  const changes = judged.value.flatMap((one) => {
    const shares = byRecord.get(one.record);
    return shares
      ? changesOf(one, shares, { legs, measured, facts, scope }).map((change) => ({ ...change, record: one.record }))
      : [];
  });
  const causes: Cause[] = [];
  for (const own of groupBy(changes, ({ leg, kind, detail }) => `${leg} ${kind} ${detail}`).values()) {
    const [{ leg, kind, detail } = { leg: 0, kind: "unexplained" as const, detail: "" }] = own;
    const rows = own.map(({ record, count, sum }) => [
      record.partition,
      record.offset,
      record.id,
      count,
      hasSum ? sum.toFixed() : null,
    ]);
    const evidence = await recorder.derive(
      "The records",
      detail.replaceAll("`", ""),
      ["partition", "offset", "id", "rows", "amount"],
      rows,
    );
    const sum = hasSum ? totalOf(own.map((one) => one.sum)).toFixed() : null;
    causes.push({
      at: tables[leg]?.name ?? "",
      kind,
      detail,
      records: own.length,
      count: sumOf(own, (one) => one.count),
      sum,
      evidence,
    });
  }
  const counted = [...byRecord.values()].flatMap(({ own }) => (own?.isInPeriod ? own.sum : []));
  const notes = [
    lacksAmounts ? "The records have no field from which the sum is made." : "",
    unreadable > 0 ? `It leaves out ${plural(unreadable, "record")} whose fields cannot be read.` : "",
  ];
  const topic = {
    count: counted.length,
    sum: hasSum ? totalOf(counted).toFixed() : null,
    note: notes.join(" ").trim(),
    evidence: [],
  };
  return { topic, causes };
}

/** The figure at the topic and at each table on the way, with the records that make the differences. */
export async function collectReconciliation(collection: TableCollection): Promise<Partial<Facts>> {
  const found = collection.scope.reconcile && (await Figure.of(collection, collection.scope.reconcile));
  const figure = found && valueOf(found);
  if (!figure) return found ? { figures: mapObserved(found, () => ({ hops: [], causes: [] })) } : {};
  const tables: Hop[] = [];
  for (const [index, leg] of figure.legs.entries()) {
    const figures =
      leg.table.engine === "Kafka"
        ? without("It keeps no rows.")
        : await figuresOfTable(collection, figure, leg, index);
    tables.push({ name: dotted(leg.table.readAs), ...(leg.step.hop && { via: leg.step.hop.name.table }), ...figures });
  }
  const { topic, causes } = await figuresOfTopic(collection, figure, tables);
  // A Kafka table is the writer, and no stop on the way.
  const shown = tables.filter((_, index) => figure.legs[index]?.table.engine !== "Kafka");
  return {
    figures: observed({ hops: [{ name: collection.facts.target.topic ?? "", ...topic }, ...shown], causes }, []),
  };
}
