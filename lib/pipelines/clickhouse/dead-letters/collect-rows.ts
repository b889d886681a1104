import type { TableCollection } from "@/lib/kafka/collection";
import type { Readings } from "@/lib/model/facts";
import { valueOf } from "@/lib/model/observed";
import { findRows } from "../table/collect-rows";
import { collectDeadLetters } from "./collect";

/** A dead letter can outlive its original. It still has the id, which shows whether the record was replayed. */
export async function collectLettersAndRows(collection: TableCollection): Promise<Partial<Readings>> {
  const { rows } = collection.facts;
  const deadLetters = await collectDeadLetters(collection);
  const orphans = (valueOf(deadLetters)?.letters ?? []).flatMap(({ original }) => original ?? []);
  if (orphans.length === 0 || !rows.ok) return { deadLetters };
  return { deadLetters, rows: await findRows(collection, "Ids of dead letters", orphans, rows) };
}
