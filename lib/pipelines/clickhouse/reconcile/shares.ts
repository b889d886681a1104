import { decimalOf } from "@/lib/core/decimal";
import { textOf } from "@/lib/kafka/records/tree";
import { readAgain } from "@/lib/kafka/topic/collect-records";
import type { TopicRecord } from "@/lib/model/facts/records";
import { gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { readShares, type Share } from "../client/figures";
import type { TableCollection } from "../client/session";
import { sql } from "../client/sql";
import { inBatches } from "../route/collect";
import { fromRecords } from "../route/inputs";
import type { Figure } from "./figure";
import { goesByEventTime } from "./late-records";

/** Null where it does not match the filters. */
export type RecordShare = (Share & { isInPeriod: boolean }) | null;

export interface Shares {
  /** What each record adds at the topic, and then to each leg's table if it gets there. Undefined where that is not known. */
  byRecord: Map<TopicRecord, { own: RecordShare; atLeg: (RecordShare | undefined)[] }>;
  /** The records lack the amount, or it cannot be worked out from them. */
  lacksAmounts: boolean;
  /** Records that cannot be read, so that nothing says whether they match. */
  unreadable: number;
  /** The sum takes values from another table or a dictionary. */
  isLookedUp: boolean;
}

/** Runs the views on the records, to find what each should add to the figure at each of the `measured` legs. */
export async function collectShares(
  collection: TableCollection,
  figure: Figure,
  measured: number[],
  records: TopicRecord[],
): Promise<Observed<Shares>> {
  const { clickhouse, recorder, scope } = collection;
  const [first] = figure.legs;
  const shares: Shares = { byRecord: new Map(), lacksAmounts: false, unreadable: 0, isLookedUp: false };
  const isWithin = (ms: number): boolean => scope.fromMs <= ms && ms < scope.toMs;
  const fields = figure.amount?.fields ?? [];
  for (const batch of first ? inBatches(records) : []) {
    const input = first && (await fromRecords(collection, first.table, batch, "lenient"));
    if (!input?.ok) return input ?? gap("The route has no table.", "Check `sink.table`.");
    const written = await readAgain(collection, fields.length > 0 ? batch : [], (reading) =>
      fields.map((field) => textOf(reading.at({ from: "value", field }))).find(Boolean),
    );
    if (!written.ok) return written;
    const { numbers, attach, records: numbered, shapeless } = input.value;
    const answers: (Map<number, NonNullable<RecordShare>> | undefined)[] = [];
    const timeless = new Set<number>();
    let [earliest, failure]: [number | null, Observed<never> | null] = [null, null];
    for (const index of measured) {
      const formula = figure.formulaAt(index);
      if (!formula) continue;
      // What the topic holds is not for a view to narrow.
      const rows = formula.from(figure.advance(input.value.rows, 1, index, earliest === null));
      const isUnknown = (name = ""): boolean => rows.columns.get(name)?.doubt === "unknown";
      const filter = formula.filters.find(({ name }) => isUnknown(name));
      if (filter)
        return gap(
          `The records do not say what \`${filter.name}\` is.`,
          "Filter by a column that has a field of its name.",
        );
      const count = formula.count && formula.isOwn ? formula.count(rows) : sql`1`;
      const read = await readShares(
        clickhouse,
        "Each record's share",
        { ...rows, attachment: attach(numbers) },
        { ...formula, count },
      );
      // The amounts of records that are in no trouble are not for a run to keep.
      answers[index] = valueOf(recorder.unkept(read)) ?? undefined;
      if (!read.ok) failure ??= read;
      else earliest ??= index;
      if (isUnknown(formula.time.name)) timeless.add(index);
      shares.isLookedUp ||=
        fields.length === 0 && rows.columns.get(formula.amount?.name ?? "")?.doubt === "looked-up" && figure.looksUp;
      shares.lacksAmounts ||= isUnknown(formula.amount?.name);
    }
    if (earliest === null)
      return (
        failure ??
        gap(
          "No table on the way has this figure.",
          "A table that adds rows up has no count, unless a view counts them. Choose a column to sum.",
        )
      );

    const isFiltered = (scope.reconcile?.where.length ?? 0) > 0;
    shares.unreadable += batch.length - numbered.flat().length;
    for (const [number, twins] of numbered.entries())
      for (const record of twins) {
        const atLeg = figure.legs.map((_, index): RecordShare | undefined => {
          const share = answers[index] && (answers[index].get(number) ?? null);
          return share && (timeless.has(index) || shapeless.has(record))
            ? { ...share, isInPeriod: isWithin(record.timestampMs) }
            : share;
        });
        const share = atLeg[earliest] ?? null;
        const eventMs = goesByEventTime(collection, figure) ? record.eventMs : null;
        const text = written.value.get(record);
        const amount = decimalOf(text ?? null);
        if (shapeless.has(record) ? isFiltered : share?.isInPeriod && text && !amount) shares.unreadable += 1;
        const own = share && {
          count: 1,
          sum: amount ?? share.sum,
          isInPeriod: eventMs === null ? share.isInPeriod : isWithin(eventMs),
        };
        shares.byRecord.set(record, { own, atLeg });
      }
  }
  return observed(shares, []);
}
