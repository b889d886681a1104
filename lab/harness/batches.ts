import { FAULTY_PARTITION, order, type Order } from "./orders";
import type { Produced } from "./pipeline";

/** Orders that reach the sink as one batch. `spoilt` gives the fields of some of them, by position. */
export function batchOf(
  size: number,
  spoilt: Record<number, Record<string, unknown>> = {},
  partition: number = FAULTY_PARTITION,
): Order[] {
  return Array.from({ length: size }, (_, index) => order(partition, { fields: spoilt[index] }));
}

/** Matches the offsets of a batch, written as "5–7" or "5 to 7". */
export function offsetRangeOf(batch: Produced[]): RegExp {
  return new RegExp(`\\b${String(batch.at(0)?.offset)}\\s*(?:[-–]|to)\\s*${String(batch.at(-1)?.offset)}\\b`);
}
