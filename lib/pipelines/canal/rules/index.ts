import type { Case } from "@/lib/core/case";
import { sentenceOf } from "@/lib/core/classification";
import { code, countOf, offsetsPhrase } from "@/lib/core/phrases";
import type { Reason } from "@/lib/core/reasons";
import { couldNotRead, type Draft, type Rule, type StageDefinition } from "@/lib/core/stage";
import type { RowChange, Sighting } from "@/lib/model/facts/records";
import type { Doubt, MappingConflict } from "@/lib/model/facts/search-index";
import { distinct, groupBy } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import { hasLoss, idsOf, isRow, lostAfter, lostIn, orphansIn } from "../classify/window";

/** Where there is no doubt with a remedy of its own. */
const REMEDIES: Partial<Record<Reason, string>> = {
  "message-unread": "Start the window after the oldest message that Kafka still holds.",
  "document-unread": "Run the investigation again.",
  "later-unread": "Compare these ids with the table, since binary messages follow them.",
  packet: "Set `canal.mq.flatMessage = true` on the canal server and `flatMessage: true` on the adapter.",
  "not-flat": "Check that `kafka.topic` is canal's topic, and find out what else writes to it.",
  "no-id": "Name the column that becomes `_id` in `identity`. An id that is made of several columns cannot be checked.",
  "masked-id": "A run stores ids. Take that column out of `masked`.",
  "later-unshown": "Compare these ids with the table.",
  "later-in-flight": "Run again once the adapter has caught up.",
  unordered: "Set `canal.mq.partitionHash` to the table's key, and compare these ids with the table.",
};

/** Names the columns that `blamed` picks from the rows with this reason. */
function columnsPhrase({ entries }: Case, reason: Reason, blamed: (change: RowChange) => readonly string[]): string {
  const rows = entries.flatMap(({ record, decision }) => (decision.reason === reason && isRow(record) ? [record] : []));
  return listed(distinct(rows.flatMap(({ change }) => blamed(change))).map(code));
}

const seenAs = (sightings: Sighting[]) => (change: RowChange) =>
  [...change.columns].flatMap(([column, own]) => (sightings.includes(own) ? [column] : []));

function tablesPhrase({ scope, facts }: Case): string {
  const { database = null, table = null } = scope.index ?? {};
  const named = [database, table].filter((part) => part !== null).join(".");
  const seen = `messages are of ${listed(valueOf(facts.documents)?.tables.map(code) ?? [])}.`;
  return named ? `The config names ${code(named)}, and the ${seen}` : `The ${seen}`;
}

/** What there is to say beyond the reason's own sentence. */
function doubtOf(reason: Reason, investigated: Case): Doubt | null {
  const { facts } = investigated;
  const documents = valueOf(facts.documents);
  switch (reason) {
    case "message-unread":
      return facts.records.ok ? facts.records.value.shortfall : facts.records;
    case "unsure-table":
      return {
        reason: tablesPhrase(investigated),
        remedy:
          "Name the index's own in `canal.database` and `canal.table`. If they are right, widen the window to a row of it.",
      };
    case "document-unread":
      return documents?.doubt ?? documents?.failure ?? null;
    case "no-field":
      return valueOf(facts.index)?.source === "off"
        ? {
            reason: "The index keeps no `_source`.",
            remedy: "Turn `_source` on. Until then only inserts and deletes can be checked.",
          }
        : {
            reason: `No document has a field for ${columnsPhrase(investigated, reason, seenAs(["unmatched"]))}.`,
            remedy:
              "Name each one's field in `canal.fields`, or list it in `canal.ignore` if the adapter does not copy it.",
          };
    case "other-value":
      return {
        reason: `That is so for ${columnsPhrase(investigated, reason, seenAs(["other", "either"]))}. An earlier update may be lost too, or something else writes the field.`,
        remedy: "Start the window earlier. If the adapter computes the field, list its column in `canal.ignore`.",
      };
    case "other-document":
      return {
        reason: `That is so for ${columnsPhrase(investigated, reason, ({ unshown }) => unshown)}. It may be an older document, or one that an upsert made from an UPDATE.`,
        remedy:
          "Compare these ids with the table. If the adapter computes the field, list its column in `canal.ignore`.",
      };
    case "later-unread":
      return documents?.laterUnread ?? null;
    default:
      return null;
  }
}

const undecided: Rule = {
  id: "index.undecided",
  meaning:
    "Some rows could not be checked: a binary or foreign message, a failed shard, no stored `_source`, a column with no field, a third value, a document without the inserted values, later rows that are past `limits.maxRecords` or in flight, or one id in several partitions at one binlog time.",
  explains: "undecided",
  check: (investigated) => {
    const { facts, segments, incomplete } = investigated;
    const open = segments.filter(({ bucket }) => bucket === "unknown");
    const evidence = evidenceOf(facts.documents, facts.index, facts.records);
    const drafts = [...groupBy(open, ({ reason }) => reason)].map(([reason, own]): Draft => {
      const doubt = doubtOf(reason, investigated);
      const said = reason === "document-unread" && doubt?.reason ? null : sentenceOf({ reason });
      return {
        effect: "unknown",
        label: `${countOf(open)} undecided`,
        summary: `${countOf(own)} could not be checked`,
        detail: [said, doubt?.reason, `See ${offsetsPhrase(own)}.`].filter(Boolean).join(" "),
        nextStep: doubt?.remedy ?? REMEDIES[reason] ?? "See what the offsets stage could not read.",
        evidence,
      };
    });
    if (drafts.length > 0 || !incomplete) return drafts;
    return {
      effect: "unknown",
      label: "Only partly checked",
      summary: "Part of the window was not checked against the index",
      detail: "Some of its messages could not be read, so their rows are not known.",
      nextStep: valueOf(facts.records)?.shortfall?.remedy ?? "See what the Kafka stage could not read.",
      evidence,
    };
  },
};

const unreadable: Rule = {
  id: "index.unreadable",
  meaning:
    "Look-ups by id do not decide. The index is missing, closed or denied, an alias has several indices, a filter or a routing value, documents are routed, the cluster gave a partial answer, the ids find other rows' documents, or no id finds a document in an index that has some. Ids are also tried from around the window and from each partition's oldest 500 messages.",
  explains: "unread",
  check: ({ facts }) => {
    if (!facts.index.ok) return couldNotRead("The index", facts.index, "now");
    if (!facts.documents.ok) return couldNotRead("The window's rows", facts.documents);
    const { doubt } = facts.documents.value;
    if (!doubt) return null;
    const exists = facts.index.value.indices.length > 0;
    return {
      effect: "unknown",
      when: "now",
      label: exists ? "Cannot look up by id" : "No such index",
      summary: exists ? "The rows' documents cannot be found by their ids" : "The index was not found",
      detail: doubt.reason,
      nextStep: doubt.remedy,
      evidence: evidenceOf(facts.index, facts.documents),
    };
  },
};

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
    const wrongs = WRONGS.map(([reason, name, one, many]) => {
      const own = lost.filter(({ decision }) => decision.reason === reason);
      const ids = reason === "document-orphaned" ? orphansIn(investigated) : idsOf(own);
      return { said: `${plural(ids.length, "document")} ${agree(ids.length, one, many)}`, name, ids };
    }).filter(({ ids }) => ids.length > 0);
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
  meaning: "A row after the window, with the id of one in it, is lost.",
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
