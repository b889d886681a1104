import type { Classified } from "@/lib/core/case";
import { bucketOf, type Entry } from "@/lib/core/classification";
import type { Facts } from "@/lib/model/facts";
import { valueOf } from "@/lib/model/observed";
import type { Crossing } from "./window";

/**
 * Where a table is filled from the copy, a record that the mirror repeated is in the topic twice. The repeat is no
 * record of its own, and its row is a duplicate. One that went missing stays, since the consumer did that.
 */
export function withoutRepeats(counted: Classified, { repeats }: Crossing, facts: Facts): Classified {
  if (repeats.size === 0) return counted;
  const collapses = valueOf(facts.table)?.collapses ?? false;
  let strayRows = counted.strayRows;
  const isOwnRecord = ({ partition, record, decision }: Entry): boolean => {
    if (!record) return true;
    const bucket = bucketOf(decision);
    if (!repeats.get(partition)?.has(record.offset) || !["present", "pending", "byDesign"].includes(bucket))
      return true;
    // A look-up of the id has counted the surplus rows already.
    if (bucket === "present" && !collapses && decision.method !== "identity") strayRows++;
    strayRows += decision.duplicates ?? 0;
    return false;
  };
  const entries = counted.entries.filter(isOwnRecord);
  return { ...counted, entries, strayRows };
}
