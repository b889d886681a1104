import type { Case } from "@/lib/core/case";
import { code } from "@/lib/core/phrases";
import type { Reason } from "@/lib/core/reasons";
import type { Rule, StageDefinition } from "@/lib/core/stage";
import type { MappingConflict } from "@/lib/model/facts/search-index";
import { distinct } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import { hasLoss, idsOf, lostAfter, lostIn, orphansIn } from "../classify/window";
import { undecided, unreadable } from "./coverage-gaps";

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

const mappingConflict: Rule = {
  id: "index.mapping-conflict",
  meaning:
    "A value in the window, or in the 2,000 messages of each partition before it, does not fit its field. With a loss and no such value, it warns of the object fields that a column feeds. It cannot see the adapter's mapping file, which may convert or skip the column.",
  cause: "Some rows hold a value that the search index is not set up to take.",
  check: (investigated) => {
    const { facts } = investigated;
    const all = valueOf(facts.documents)?.conflicts ?? [];
    const loss = hasLoss(investigated);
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

const WRONGS: [Reason, name: string, one: string, many: string][] = [
  ["document-absent", "Missing", "is missing", "are missing"],
  ["document-stale", "With an old value", "has an old value", "have old values"],
  ["document-kept", "Not deleted", "was not deleted", "were not deleted"],
  [
    "document-orphaned",
    "Under an old id, which the adapter never removes",
    "is left under an old id",
    "are left under old ids",
  ],
];

const missing: Rule = {
  id: "index.missing",
  meaning:
    "Documents are absent, stale, undeleted or under an old id, their rows are committed, and no later row explains it. It cannot tell a dropped row from a document that something else deleted or changed back.",
  cause: "The search index lacks some rows, or has old versions of them.",
  check: (investigated) => {
    const lost = lostIn(investigated);
    if (lost.length === 0) return null;
    const wrongs = WRONGS.flatMap(([reason, name, one, many]) => {
      const ids =
        reason === "document-orphaned"
          ? orphansIn(investigated)
          : idsOf(lost.filter(({ decision }) => decision.reason === reason));
      return ids.length > 0
        ? [{ said: `${plural(ids.length, "document")} ${agree(ids.length, one, many)}`, name, ids }]
        : [];
    });
    const onlyAbsent = lost.every(({ decision }) => decision.reason === "document-absent");
    return {
      effect: "failing",
      label: `${plural(idsOf(lost).length, "document")} ${onlyAbsent ? "missing" : "wrong"}`,
      summary: `In ${code(investigated.scope.index?.name ?? "")}, ${listed(wrongs.map(({ said }) => said))}`,
      detail: `${wrongs.map(({ name, ids }) => `${name}: ${listed(ids.map(code), 5)}.`).join(" ")} The index was read in real time, so a refresh will change nothing, and no later row explains it.`,
      nextStep: "Follow the recovery plan. Do not replay the messages: they would overwrite newer documents.",
      evidence: evidenceOf(investigated.facts.documents, investigated.facts.records),
    };
  },
};

const lostLater: Rule = {
  id: "index.lost-later",
  meaning: "A row after the window, with the id of one in it, is lost. It cannot speak for later rows with other ids.",
  check: (investigated) => {
    const later = lostAfter(investigated);
    if (later.length === 0) return null;
    return {
      effect: "warning",
      label: "Lost after the window",
      summary: `${plural(later.length, "row")} after the window ${agree(later.length, "was", "were")} not applied to the index`,
      detail: `So these documents of the window's rows are wrong now: ${listed(distinct(later.map(({ id }) => code(id ?? ""))), 10)}. Later rows with other ids were not checked.`,
      nextStep: "Run again on a window that ends now.",
      evidence: evidenceOf(investigated.facts.documents, investigated.facts.records),
    };
  },
};

const wiped: Rule = {
  id: "index.table-wiped",
  meaning:
    "The window has a TRUNCATE or DROP of the table. The adapter ignores DDL, so it deletes no document for it. It cannot list the documents left behind, or tell whether the index was rebuilt since.",
  check: ({ facts }) => {
    const wipes = valueOf(facts.documents)?.wipes ?? [];
    if (wipes.length === 0) return null;
    return {
      effect: "warning",
      label: "Table emptied",
      summary: `The window has ${listed(distinct(wipes.map(({ statement, table }) => `a ${statement} of ${code(table)}`)))}`,
      detail: "The adapter ignores DDL, so it deletes none of the documents of the rows that this removed.",
      nextStep: "Unless that has been done since, empty the index and load it again with the adapter's ETL.",
      evidence: evidenceOf(facts.records),
    };
  },
};

export const indexStage: StageDefinition = {
  id: "index",
  rules: [missing, mappingConflict, unreadable, undecided, lostLater, wiped],
  readings: ({ facts }) => [facts.documents, facts.index],
  describe: ({ facts }) => {
    const { lookedUp = 0, found = 0 } = valueOf(facts.documents) ?? {};
    return lookedUp === 0
      ? { headline: "No document to check", note: "" }
      : { headline: "Up to date", note: `${formatCount(found)} of ${plural(lookedUp, "id")} found` };
  },
};
