import type { Facts } from "@/lib/model/facts";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { bucketOf } from "../ruling";
import type { Entry, Tally } from "../tally";
import type { Crossing } from "./tally";

/**
 * Where a table is filled from the copy, a record that the mirror repeated is in the topic twice. The repeat is no
 * record of its own, and its row is a duplicate. One that went missing stays, since the consumer did that.
 */
export function withoutRepeats(counted: Tally, { repeats }: Crossing, facts: Facts): Tally {
  if (repeats.size === 0) return counted;
  const rowsById = valueOf(facts.rows)?.byId;
  const collapses = valueOf(facts.table)?.collapses ?? false;
  const written = new Map<string, number>();
  let strayRows = counted.strayRows;
  const isOwnRecord = ({ partition, record, ruling }: Entry): boolean => {
    if (!record) return true;
    const bucket = bucketOf(ruling);
    const earlier = written.get(record.id ?? "") ?? 0;
    if (bucket === "present" && record.id !== null) written.set(record.id, earlier + 1);
    if (!repeats.get(partition)?.has(record.offset) || !["present", "pending", "byDesign"].includes(bucket))
      return true;
    const rows = record.id === null ? undefined : rowsById?.get(record.id);
    const hasOwnRow = rows ? sumOf(rows, ({ count }) => count) > earlier : true;
    if (bucket === "present" && !collapses && hasOwnRow) strayRows++;
    strayRows += ruling.duplicates ?? 0;
    return false;
  };
  const entries = counted.entries.filter(isOwnRecord);
  return { ...counted, entries, strayRows };
}
