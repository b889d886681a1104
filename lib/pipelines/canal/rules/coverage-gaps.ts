import type { Case } from "@/lib/core/case";
import { sentenceOf } from "@/lib/core/classification";
import { code, countOf, offsetsPhrase } from "@/lib/core/phrases";
import type { Reason } from "@/lib/core/reasons";
import { couldNotRead, type Draft, type Rule } from "@/lib/core/stage";
import type { Sighting } from "@/lib/model/facts/records";
import type { Doubt } from "@/lib/model/facts/search-index";
import { distinct, groupBy } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { listed } from "@/lib/wording/count";
import { isRow } from "../classify/window";

const RUN_AGAIN = "Run the investigation again.";

const REMEDIES: Partial<Record<Reason, string>> = {
  packet: "Set `canal.mq.flatMessage = true` on the canal server and `flatMessage: true` on the adapter.",
  "not-flat": "Check that `kafka.topic` is canal's topic, and find out what else writes to it.",
  "no-id": "Name the column that becomes `_id` in `identity`. An id that is made of several columns cannot be checked.",
  "masked-id": "A run stores ids. Take that column out of `masked`.",
  "later-unshown": "Compare these ids with the table.",
  "later-in-flight": "Run again once the adapter has caught up.",
  unordered: "Set `canal.mq.partitionHash` to the table's key, and compare these ids with the table.",
};

function columnsSeenAs({ entries }: Case, reason: Reason, ...sightings: Sighting[]): string {
  const columns = entries.flatMap(({ record, decision }) =>
    decision.reason === reason && isRow(record)
      ? [...record.change.columns].filter(([, own]) => sightings.includes(own))
      : [],
  );
  return listed(distinct(columns.map(([column]) => code(column))));
}

function tablesPhrase({ scope, facts }: Case): string {
  const { database = null, table = null } = scope.index ?? {};
  const named = [database, table].filter((part) => part !== null).join(".");
  const seen = `messages are of ${listed(valueOf(facts.documents)?.tables.map(code) ?? [])}.`;
  return named ? `The config names ${code(named)}, and the ${seen}` : `The ${seen}`;
}

/** What there is to say beyond the reason's own sentence. */
function doubtOf(reason: Reason, investigated: Case): Partial<Doubt> {
  const { facts } = investigated;
  const documents = valueOf(facts.documents);
  switch (reason) {
    case "message-unread":
      return facts.records.ok
        ? (facts.records.value.shortfall ?? {
            remedy: "Start the window after the oldest message that Kafka still holds.",
          })
        : facts.records;
    case "unsure-table":
      return {
        reason: tablesPhrase(investigated),
        remedy:
          "Name the index's own in `canal.database` and `canal.table`. If they are right, widen the window to a row of it.",
      };
    case "document-unread":
      return documents?.doubt ?? documents?.failure ?? {};
    case "no-field":
      return valueOf(facts.index)?.source === "off"
        ? {
            reason: "The index keeps no `_source`.",
            remedy: "Turn `_source` on. Until then only inserts and deletes can be checked.",
          }
        : {
            reason: `No document has a field for ${columnsSeenAs(investigated, reason, "unmatched")}.`,
            remedy:
              "Name each one's field in `canal.fields`, or list it in `canal.ignore` if the adapter does not copy it.",
          };
    case "other-value":
      return {
        reason: `That is so for ${columnsSeenAs(investigated, reason, "other", "either")}. An earlier update may be lost too, or something else writes the field.`,
        remedy: "Start the window earlier. If the adapter computes the field, list its column in `canal.ignore`.",
      };
    case "other-document": {
      const columns = investigated.entries.flatMap(({ record, decision }) =>
        decision.reason === reason && isRow(record) ? record.change.unshown : [],
      );
      return {
        reason: `That is so for ${listed(distinct(columns).map(code))}. It may be an older document, or one that an upsert made from an UPDATE.`,
        remedy:
          "Compare these ids with the table. If the adapter computes the field, list its column in `canal.ignore`.",
      };
    }
    case "later-unread":
      return (
        documents?.laterUnread ?? { remedy: "Compare these ids with the table, since binary messages follow them." }
      );
    default:
      return { remedy: REMEDIES[reason] ?? "See what the offsets stage could not read." };
  }
}

export const undecided: Rule = {
  id: "index.undecided",
  meaning:
    "Some rows could not be checked: a binary or foreign message, a failed shard, no stored `_source`, a column with no field, a third value, a document without the inserted values, later rows that are past `limits.maxRecords` or in flight, or one id in several partitions at one binlog time. It cannot call them present or lost.",
  explains: "undecided",
  check: (investigated) => {
    const { facts, segments, incomplete } = investigated;
    const open = segments.filter(({ bucket }) => bucket === "unknown");
    const evidence = evidenceOf(facts.documents, facts.index, facts.records);
    const drafts = [...groupBy(open, ({ reason }) => reason)].map(([reason, own]): Draft => {
      const { reason: cause, remedy = RUN_AGAIN } = doubtOf(reason, investigated);
      return {
        effect: "unknown",
        label: `${countOf(open)} undecided`,
        summary: `${countOf(own)} could not be checked`,
        detail: [
          reason === "document-unread" && cause ? null : sentenceOf({ reason }),
          cause,
          `See ${offsetsPhrase(own)}.`,
        ]
          .filter(Boolean)
          .join(" "),
        nextStep: remedy,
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

export const unreadable: Rule = {
  id: "index.unreadable",
  meaning:
    "Look-ups by id do not decide. The index is missing, closed or denied, an alias has several indices, a filter or a routing value, documents are routed, the cluster gave a partial answer, the ids find other rows' documents, or no id finds a document in an index that has some. Ids are also tried from around the window and from each partition's oldest 500 messages. It cannot say which rows arrived.",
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
