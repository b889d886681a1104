import { readRecords, spanCount } from "@/lib/kafka/topic/collect-records";
import type { Facts } from "@/lib/model/facts";
import { allRecords, type RecordsRead, type TopicRecord } from "@/lib/model/facts/records";
import { byPartition, sumOf } from "@/lib/model/grouping";
import { mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import { subtract, totalSize } from "@/lib/model/span";
import { formatCount } from "@/lib/wording/count";
import type { TableCollection } from "../collection";
import { reachDoubt } from "../ledger/coverage-gaps";
import { BulkCheck } from "./bulk-check";
import { findRows } from "./collect-rows";
import { planEverything, type Plan, type Room } from "./read-plan";

export type Checked = Pick<Facts, "records" | "rows">;

type Planner = (facts: Facts, room: Room) => Plan;

export const rowMakers = (records: Observed<RecordsRead>): TopicRecord[] =>
  allRecords(records).filter((record) => !record.tombstone);

/** Offsets that were read, and how many of those weigh on memory. A run of plain records weighs as one. */
function spent(records: Observed<RecordsRead> | undefined): { read: number; held: number } {
  const partitions = records?.ok ? [...records.value.partitions.values()] : [];
  return {
    read: sumOf(partitions, ({ read }) => totalSize(read)),
    held: sumOf(partitions, ({ read, records, plain }) => (plain ? records.length + plain.length : totalSize(read))),
  };
}

/** Reads records from Kafka and looks their ids up, within the run's limits. Each call adds to what was checked `before`. */
export class RecordCheck {
  readonly #bulk: BulkCheck | null;

  constructor(private readonly collection: TableCollection) {
    this.#bulk = BulkCheck.of(collection);
  }

  /** How many more records the run may hold. */
  roomAfter(records: Observed<RecordsRead> | undefined): number {
    return this.collection.scope.limits.maxRecords - spent(records).held;
  }

  /** Where the planner asks for more than are worth holding, they go through the bulk check first. */
  async many(title: string, planner: Planner, before: Checked | null): Promise<Checked> {
    const facts = { ...this.collection.facts, ...before };
    const { limits } = this.collection.scope;
    const wanted = planner(facts, { records: limits.maxScannedRecords - spent(before?.records).read });
    const limited = (checked: Checked): Checked =>
      wanted.cut ? { ...checked, records: this.#cutShort(checked.records, "maxScannedRecords") } : checked;
    if (!this.#bulk || spanCount(wanted.spans) <= limits.fullCheckRecords || before?.rows.ok === false) {
      const room = this.roomAfter(before?.records);
      const plan = spanCount(wanted.spans) <= room ? { ...wanted, cut: false } : planner(facts, { records: room });
      return limited(await this.few(title, plan, before));
    }

    const { records, lookUps } = await this.#bulk.sift(title, wanted.spans, before?.records);
    const found = (before && valueOf(before.rows)) ?? { byId: new Map(), doubt: reachDoubt(facts) };
    const rows = observed(found, [...(before?.rows.evidence ?? []), ...lookUps]);
    const rest = planner({ ...facts, records }, { records: this.roomAfter(records), within: wanted.spans });
    return limited(await this.few(title, rest, { records, rows }));
  }

  async few(title: string, plan: Plan, before: Checked | null): Promise<Checked> {
    const fetched = await readRecords(this.collection, title, plan.spans, before?.records);
    const records = await this.#withRepeats(plan.cut ? this.#cutShort(fetched, "maxRecords") : fetched);
    if (!records.ok) return { records, rows: records };
    return { records, rows: await findRows(this.collection, "Id look-up", rowMakers(records), before?.rows) };
  }

  async #withRepeats(before: Observed<RecordsRead>): Promise<Observed<RecordsRead>> {
    if (!this.#bulk) return before;
    const { records: opened, spans: within } = this.#bulk.takeBackRepeats(before);
    const plan = planEverything(
      { ...this.collection.facts, records: opened },
      { records: this.roomAfter(opened), within },
    );
    const records = await readRecords(this.collection, "Records with a repeated id", plan.spans, opened);
    // The logs' word must not cover up for a record that the bulk check took exception to and that was not read again.
    const isLeftOpen = [...byPartition(this.#bulk.surprises)].some(
      ([partition, spans]) => subtract(spans, valueOf(records)?.partitions.get(partition)?.read ?? []).length > 0,
    );
    const doubted = isLeftOpen ? mapObserved(records, (read) => ({ ...read, widened: true })) : records;
    return plan.cut ? this.#cutShort(doubted, "maxRecords") : doubted;
  }

  #cutShort(records: Observed<RecordsRead>, limit: "maxRecords" | "maxScannedRecords"): Observed<RecordsRead> {
    const most = this.collection.scope.limits[limit];
    const overBudget = {
      reason: `The check needs more than the ${formatCount(most)} records that one run may ${limit === "maxRecords" ? "hold" : "read"}.`,
      remedy: `Investigate a shorter window, or raise \`limits.${limit}\`.`,
    };
    return mapObserved(records, (read) => ({ ...read, shortfall: read.shortfall ?? overBudget }));
  }
}
