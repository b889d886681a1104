import { randomInt } from "node:crypto";

/** A record to be produced. */
export interface Order {
  partition: number;
  id: string;
  /** The record's key; the id when absent. */
  key?: string;
  headers?: Record<string, string>;
  /** The `ts` field; the record's own timestamp when absent. */
  eventTimeMs?: number;
  /** Fields to replace or add; null makes the record a tombstone. */
  fields?: Record<string, unknown> | null;
}

export const PARTITIONS = 8;
export const FAULTY_PARTITION = 2;
export const DAY_MS = 86_400_000;

/** Valid JSON, so the converter passes it, and ClickHouse then refuses the whole insert. */
export const UNPARSABLE: Record<string, unknown> = { quantity: "2 boxes" };

export const SKUS = ["KETTLE-STEEL", "MUG-BLUE", "GRINDER-PRO", "BEANS-1KG", "FILTER-V60", "SCALE-MINI"];
const CURRENCIES = ["EUR", "USD", "GBP", "CNY"];

// Consecutive and above 2^53: a reader that turns ids into doubles mistakes a record for its neighbour.
let lastId = (BigInt(Date.now()) << 22n) + BigInt(randomInt(1 << 22));

export function order(partition: number, details: Omit<Order, "partition" | "id"> = {}): Order {
  return { partition, id: String(++lastId), ...details };
}

/** `count` good orders, dealt to the partitions in turn. */
export function orders(count: number, eventTimeMs?: number): Order[] {
  return Array.from({ length: count }, (_, index) => order(index % PARTITIONS, { eventTimeMs }));
}

/** Three orders that reach the sink as one batch; `middle` may spoil the second. */
export function batchOfThree(middle?: Record<string, unknown>): Order[] {
  return [order(FAULTY_PARTITION), order(FAULTY_PARTITION, { fields: middle }), order(FAULTY_PARTITION)];
}

/** Eight good orders in the partitions that a fault leaves alone. */
export function bystanders(): Order[] {
  return [0, 0, 1, 3, 4, 5, 6, 7].map((partition) => order(partition));
}

export function encodeOrder({ id, eventTimeMs, fields }: Order, timestampMs: number): string | null {
  if (fields === null) return null;
  const rest = JSON.stringify({
    ts: new Date(eventTimeMs ?? timestampMs).toISOString(),
    customer: `c-${randomInt(10_000, 100_000)}`,
    sku: SKUS[randomInt(SKUS.length)],
    quantity: randomInt(1, 6),
    amount_cents: randomInt(300, 40_000),
    currency: CURRENCIES[randomInt(CURRENCIES.length)],
    ...fields,
  });
  // The id is a bare JSON number, which JSON.stringify cannot write at this size.
  return `{"id":${id},${rest.slice(1)}`;
}

export function orderColumns(timezone: string): string {
  return `id UInt64, ts DateTime64(3, '${timezone}'), customer String, sku LowCardinality(String), quantity UInt16,
    amount_cents UInt32, currency LowCardinality(String)`;
}

/** The id of the day partition in which someone who reckons in UTC looks for this instant. */
export function utcDayId(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(0, 10).replaceAll("-", "");
}

/** A produced order as its replay: every field as it was, but for a quantity that is no number. */
export function replayOf({ partition, id, value }: Order & { value: string | null }): Order {
  const fields = JSON.parse(value ?? "{}") as Record<string, unknown>;
  delete fields.id;
  if (typeof fields.quantity !== "number") fields.quantity = 2;
  return { partition, id, eventTimeMs: Date.parse(String(fields.ts)), fields };
}
