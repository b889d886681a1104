import { bucketOf } from "@/lib/core/classification";
import { decimalOf, totalOf } from "@/lib/core/decimal";
import type { Collection } from "@/lib/kafka/collection";
import { textOf } from "@/lib/kafka/records/tree";
import { readAgain } from "@/lib/kafka/topic/collect-records";
import { isMissing } from "@/lib/model/accounting";
import type { Impact } from "@/lib/model/briefing";
import { valueOf } from "@/lib/model/observed";
import type { Run } from "@/lib/model/run";
import { caseOf } from "./diagnose";

/** Adds up the field in those of the missing records that Kafka still has. */
export async function missingAmountOf(
  collection: Collection,
  { field, decimals = 0 }: NonNullable<Impact["amount"]>,
): Promise<Run["missingAmount"]> {
  const { entries } = caseOf(collection.scope, collection.facts);
  // One of canal's messages holds several rows, which may not all be missing.
  const missing = entries.flatMap(({ record, decision }) =>
    record && !decision.unit && isMissing(bucketOf(decision)) ? record : [],
  );
  const read = await readAgain(collection, missing, (reading) =>
    decimalOf(textOf(reading.at({ from: "value", field }))),
  );
  const amounts = [...(valueOf(read)?.values() ?? [])].flatMap((amount) => amount ?? []);
  return amounts.length > 0
    ? { sum: totalOf(amounts).times(`1e-${decimals}`).toFixed(), records: amounts.length }
    : undefined;
}
