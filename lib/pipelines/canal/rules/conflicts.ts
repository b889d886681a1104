import type { Case } from "@/lib/core/case";
import { code } from "@/lib/core/phrases";
import type { Rule } from "@/lib/core/stage";
import type { MappingConflict } from "@/lib/model/facts/search-index";
import { distinct } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { agree, listed, plural } from "@/lib/wording/count";

const MOST_DESCRIBED = 10;

function described({ column, field, type, kind, rows, first }: MappingConflict, { windows }: Case): string {
  const mapped = `${code(field)} is mapped as ${code(type)}`;
  if (!first) return `${mapped}, and is fed from the column ${code(column)}.`;
  const early = windows.some(({ partition, start }) => partition === first.partition && first.offset < start);
  const id = first.id === null ? "" : `id ${code(first.id)}, `;
  const value = first.value === null ? "" : `: ${first.value === "" ? "an empty string" : code(first.value)}`;
  const what =
    kind === "json-text"
      ? "JSON as a string"
      : /^(object|nested)$/.test(type)
        ? "a plain string"
        : "a value that it cannot take";
  return `${mapped}, and ${column === field ? "its column" : code(column)} has ${what} in ${plural(rows, "row")}, first at ${id}partition ${first.partition}, offset ${first.offset}${early ? ", before the window" : ""}${value}.`;
}

export const mappingConflict: Rule = {
  id: "index.mapping-conflict",
  meaning:
    "A value in the window, or in the 2,000 messages of each partition before it, does not fit its field. With a loss and no such value, it warns of the object fields that a column feeds. It cannot see the adapter's mapping file, which may convert or skip the column.",
  cause: "Some rows hold a value that the search index is not set up to take.",
  check: (investigated) => {
    const { facts, accounting } = investigated;
    const all = valueOf(facts.documents)?.conflicts ?? [];
    const loss = (accounting?.lost ?? 0) > 0;
    // JSON text suits an object field if the adapter is set to parse it, so only a loss makes it suspect.
    const seen = all.filter(({ kind }) => kind === "misfit" || (loss && kind === "json-text"));
    const conflicts = seen.length === 0 && loss ? all : seen;
    if (conflicts.length === 0) return null;
    const fields = listed(distinct(conflicts.map(({ field }) => code(field))), 50);
    const objects = conflicts.some(({ type }) => /^(object|nested)$/.test(type));
    const sequel =
      seen.length === 0
        ? "No row that was read has a value that conflicts. One older row is enough, if the adapter sent it as a string: it fails every bulk after it until a restart."
        : "One refused row fails its bulk, and the adapter then sends that bulk again with every later row.";
    return {
      effect: loss && seen.length > 0 ? "failing" : "warning",
      certainty: "inferred",
      label: seen.length > 0 ? "Mapping conflict" : "Possible mapping conflict",
      summary:
        seen.length > 0
          ? `The values of ${fields} do not fit the index's mapping`
          : `The object ${agree(conflicts.length, "field", "fields")} ${fields} may have been sent a string`,
      detail: [...conflicts.slice(0, MOST_DESCRIBED).map((one) => described(one, investigated)), sequel].join(" "),
      nextStep: objects
        ? "List each object field under `objFields` in the adapter's mapping file, and mend the rows that hold no JSON object."
        : "Convert the column in the adapter's mapping file, or give the field a type that takes its values.",
      evidence: evidenceOf(facts.index, facts.records),
    };
  },
};
