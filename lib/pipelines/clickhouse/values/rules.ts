import { code, timePhrase } from "@/lib/core/phrases";
import { couldNotRead, type Draft, type Rule } from "@/lib/core/stage";
import type { Alteration, AlterationKind } from "@/lib/model/facts/values";
import { NOT_READ, valueOf } from "@/lib/model/observed";
import type { HopId } from "@/lib/model/stage";
import { agree, clip, listed, plural } from "@/lib/wording/count";

const WORDS: Record<AlterationKind, { has: string; fix: string }> = {
  wrapped: {
    has: "a value that was too large or too small, and became another",
    fix: "Widen the column, and any type that the value passes on its way.",
  },
  cut: {
    has: "a value that was cut short",
    fix: "Give the column room for all of it, or have the producer shorten it on purpose.",
  },
  zeroed: { has: "zero for text that could not be read", fix: "Mend the producer, or how the text is parsed." },
  defaulted: {
    has: "the default, though the record has a value",
    fix: "Check that the writer knows the column. One that was added later is filled only from its restart on.",
  },
  absent: {
    has: "the default, since the record no longer has the field",
    fix: "Map the field to the column again. If it is optional, give the column a DEFAULT.",
  },
};

function examplePhrase({ partition, offset, sent, stored }: Alteration["examples"][number]): string {
  const field = sent === null ? "no such field" : code(clip(sent, 60));
  return `Partition ${partition}, offset ${offset} has ${field}, and its row has ${stored === "" ? "empty text" : code(clip(stored, 60))}.`;
}

/** For the table that a hop fills, or else the one in which the run found the records. */
export const alteredAt = (hop?: HopId): Rule => ({
  id: hop ? "hop.altered" : "partition.altered",
  meaning:
    "Rows are there, with a value that wrapped, was cut, became zero, or was left at its default. It cannot compare a field that has another name than its column, or know that the writer means it.",
  explains: "wrong-rows",
  cause: "Some records are stored with wrong values.",
  check: (investigated) => {
    const values = valueOf(investigated.facts.values);
    return (values?.alterations ?? [])
      .filter((one) => one.hop === hop)
      .map(({ column, type, kind, count, sinceMs, successor, examples, evidence }): Draft => ({
        effect: "failing",
        certainty: kind === "absent" || kind === "defaulted" ? "inferred" : "proven",
        label: `${plural(values?.altered.size ?? 0, "row")} altered`,
        summary: `In ${code(column)}, ${plural(count, "row")} ${agree(count, "has", "have")} ${WORDS[kind].has}`,
        detail: [
          ...examples.slice(0, 1).map(examplePhrase),
          ...(successor === null ? [] : [`Such records have ${code(clip(successor, 60))} instead.`]),
          `The column is ${code(clip(type, 60))}. The first such record seen is from ${timePhrase(investigated, sinceMs, true)}.`,
        ].join(" "),
        nextStep: `${WORDS[kind].fix} Then rewrite these rows. A replay alone would add a second copy.`,
        evidence,
      }));
  },
});

const converted: Rule = {
  id: "partition.converted",
  meaning:
    "Many of a column's values differ from the field of its name, as where the writer converts it. It is not checked.",
  check: ({ facts }) => {
    const columns = valueOf(facts.values)?.converted ?? [];
    if (columns.length === 0) return null;
    return {
      effect: "info",
      certainty: "inferred",
      label: "Converted on the way",
      summary: `${listed(columns.map(code))} ${agree(columns.length, "seems", "seem")} to be converted on the way`,
      detail: "The rows' values differ from the records' in ways that no type causes, so they were not checked.",
      nextStep: null,
      evidence: [],
    };
  },
};

const uncompared: Rule = {
  id: "partition.values-unreadable",
  meaning: "The rows were found, and their values could not be read.",
  explains: "consequence",
  check: ({ facts: { values } }) =>
    values.ok || values === NOT_READ ? null : couldNotRead("The rows' values", values),
};

export const valueRules: Rule[] = [alteredAt(), uncompared, converted];
