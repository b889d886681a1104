import { z } from "zod";
import type { FieldMapping } from "@/lib/model/pipeline";
import { toCsv, type Cell } from "./csv";

const partsSchema = z.array(z.string());

/** CSV with the ids under the identity's own headings, a column for each part, so that a run takes it back as it is. */
export function idTable<T extends { id: string }>(
  items: readonly T[],
  identity: readonly FieldMapping[] | null,
  columns: Record<string, (item: T) => Cell>,
): string {
  const idHeadings = identity?.map(({ column }) => column) ?? ["id"];
  // The reader looks for the field's name too, and refuses a file in which two headings could be the id's.
  const fields = (identity ?? []).map(({ field }) => field?.split(".").at(-1));
  const taken = new Set([...idHeadings, ...fields]);
  const headings = Object.keys(columns).map((name) => (taken.has(name) ? `rowtrace_${name}` : name));
  const cells = Object.values(columns);
  const rows = items.map((item) => [...partsOf(item.id, idHeadings.length), ...cells.map((cell) => cell(item))]);
  return toCsv([...idHeadings, ...headings], rows);
}

/** An id of several parts is a JSON list. Any other stays whole in the first column: a guess could name another record. */
function partsOf(id: string, count: number): string[] {
  const parts = count > 1 ? jsonParts(id) : null;
  return parts?.length === count ? parts : Array.from({ length: count }, (_, index) => (index === 0 ? id : ""));
}

function jsonParts(id: string): string[] | null {
  try {
    return partsSchema.parse(JSON.parse(id));
  } catch {
    return null;
  }
}
