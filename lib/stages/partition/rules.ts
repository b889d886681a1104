import type { Case } from "@/lib/diagnosis/case";
import { Placement } from "@/lib/diagnosis/placement";
import { reasonOf } from "@/lib/diagnosis/ruling";
import { recordsIn, type Segment } from "@/lib/diagnosis/segments";
import { distinct, groupBy, sumOf } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import { code, countOf, offsetsPhrase, replayPhrase, subject, timePhrase, withFate } from "../phrases";
import { couldNotRead, type Draft, type Rule, type StageDefinition } from "../stage";

const placementOf = ({ scope, facts }: Case): Placement | null => Placement.of(scope, valueOf(facts.table));

function movesPhrase(segments: Segment[], placement: Placement | null): string {
  const moves = segments.flatMap(({ misplacement: moved }) => {
    if (!moved) return [];
    const expected = placement?.partitionFor(moved.expectedDay);
    const actual = moved.partitionId ?? placement?.partitionFor(moved.actualDay);
    if (expected && actual)
      return expected === actual
        ? `in partition ${actual} under another time`
        : `in partition ${actual} and not in ${expected}`;
    return moved.actualDay === moved.expectedDay
      ? "under another time of the same day"
      : `under ${moved.actualDay} and not ${moved.expectedDay}`;
  });
  return `They are ${listed(distinct(moves), 3)}.`;
}

const misplaced: Rule = {
  id: "partition.misplaced",
  check: (investigated) => {
    const { scope, facts } = investigated;
    const placement = placementOf(investigated);
    const column = code(scope.eventTime?.column ?? "");
    const zones = `The table reckons ${column} in ${placement?.tableZone ?? ""}, and the pipeline reckons days in ${scope.timezone}.`;
    return [...groupBy(withFate(investigated, "misplaced"), (segment) => segment.misplacement?.kind)].map(
      ([kind, segments]): Draft => {
        const rows = plural(recordsIn(segments), "row");
        const epoch = segments.some(({ misplacement }) => !/^(19[89]|20)/.test(misplacement?.actualDay ?? ""));
        const shifted = epoch
          ? "That is the mark of a time in the wrong unit, or of a field that the insert did not fill."
          : `A time with no zone is read in the column's. ${zones}`;
        return {
          effect: "failing",
          certainty: segments.every(({ method }) => method === "identity") ? "proven" : "inferred",
          label: kind === "zone" ? `${rows} in another day` : `${rows} with a wrong time`,
          summary: `${rows} ${agree(recordsIn(segments), "is", "are")} in the table, under another ${kind === "zone" ? "day" : "time"}`,
          detail: `${movesPhrase(segments, placement)} ${kind === "zone" ? zones : shifted}`,
          nextStep:
            kind === "zone"
              ? `Do not replay them. Query with an explicit zone, such as ${code(`toDate(${scope.eventTime?.column ?? ""}, '${scope.timezone}')`)}, or declare the column in the pipeline's zone.`
              : "Mend how the time is converted, then rewrite these rows. A replay alone would add a second copy.",
          evidence: evidenceOf(facts.rows, facts.table, facts.tablePartitions),
        };
      },
    );
  },
};

const removed: Rule = {
  id: "partition.removed",
  check: (investigated) =>
    [...groupBy(withFate(investigated, "removed"), (segment) => segment.removal)]
      .slice(0, 10)
      .map(([removal, segments]): Draft => ({
        effect: "failing",
        certainty: "inferred",
        label: `${plural(recordsIn(withFate(investigated, "removed")), "row")} deleted`,
        summary: `${subject(segments, "was", "were")} written and later deleted`,
        detail: `The rows of ${offsetsPhrase(segments)} are gone.${removal ? ` The likely cause is ${removal.what}, at ${timePhrase(investigated, removal.atMs, true)}.` : ""} ${replayPhrase(investigated, segments)}`,
        nextStep:
          "If that was not intended, replay them under new offsets. Rewinding the group may restore nothing, since their old tokens can still be deduplicated.",
        evidence: evidenceOf(investigated.facts.removals, investigated.facts.rows),
      })),
};

const duplicates: Rule = {
  id: "partition.duplicates",
  check: ({ segments, facts }) => {
    const twice = segments.filter((segment) => segment.duplicates > 0 && !segment.rewritten);
    if (twice.length === 0) return null;
    const surplus = plural(
      sumOf(twice, (segment) => segment.duplicates),
      "duplicate row",
    );
    return {
      effect: "failing",
      label: surplus,
      summary: `The table has ${surplus}`,
      detail: `The ids of ${offsetsPhrase(twice)} have more rows than records. The logs show no second write of those offsets, so the copies came from a replay, another writer, or an insert that is not logged.`,
      nextStep: "Delete the surplus rows. If one id is meant to have several rows, add a field to `identity`.",
      evidence: facts.rows.evidence,
    };
  },
};

const tableMissing: Rule = {
  id: "partition.table-missing",
  check: ({ facts }) => {
    const table = valueOf(facts.table);
    if (table?.exists !== false) return null;
    const elsewhere = table.holders.length > 0;
    return {
      effect: "unknown",
      when: "now",
      label: "No such table",
      summary: `The server that answers has no table ${code(`${table.storage.database}.${table.storage.table}`)}`,
      detail: elsewhere
        ? `Only ${listed(table.holders)} ${agree(table.holders.length, "has", "have")} it, so its rows cannot be looked up from here.`
        : "It does not exist, or Rowtrace's user may not see it.",
      nextStep: elsewhere
        ? "Set the connection's `url` to a node that has the table."
        : "Check `sink.database` and `sink.table`, and grant SELECT on the table.",
      evidence: facts.table.evidence,
    };
  },
};

const unreadable: Rule = {
  id: "partition.unreadable",
  check: ({ scope, facts }) => {
    if (!facts.table.ok) return couldNotRead("The table", facts.table);
    if (!facts.table.value.exists) return null;
    if (!facts.removals.ok) return couldNotRead("The record of deletions", facts.removals);
    if (scope.identity === null) return null;
    if (!facts.records.ok) return couldNotRead("The topic's records", facts.records);
    if (!facts.rows.ok) return couldNotRead("The table's rows", facts.rows);
    const shortfall = facts.rows.value.doubt ?? facts.records.value.shortfall;
    return (
      shortfall &&
      couldNotRead("Some of the rows", { ok: false, ...shortfall, evidence: evidenceOf(facts.rows, facts.records) })
    );
  },
};

const unconfigured: Rule = {
  id: "partition.unconfigured",
  check: (investigated) => {
    const { scope, facts } = investigated;
    const table = valueOf(facts.table);
    const base = { effect: "unknown", evidence: facts.table.evidence } as const;
    if (scope.identity === null) {
      const detail = "The logs say what was written, but not whether a row is still there or under the right day.";
      const nextStep = "Give the pipeline an `identity` and an `eventTime`.";
      return {
        ...base,
        label: "Rows not looked up",
        summary: "The rows themselves were not looked up",
        detail,
        nextStep,
      };
    }
    if (!table?.exists || placementOf(investigated)) return null;
    const detail = scope.eventTime
      ? `The table has no date or time column ${code(scope.eventTime.column)}.`
      : "The pipeline has no `eventTime`.";
    const nextStep = "Set `eventTime` to the record's time field and the column that it goes to.";
    return {
      ...base,
      label: "Days not checked",
      summary: "The rows were not checked for being under the right day",
      detail,
      nextStep,
    };
  },
};

const undecided: Rule = {
  id: "partition.undecided",
  check: (investigated) => {
    const { facts, scope, segments, incomplete } = investigated;
    const evidence = evidenceOf(facts.rows, facts.removals);
    const open = segments.filter(
      ({ bucket, vouched, fate }) => bucket === "unknown" && (vouched || fate === "maybe-removed"),
    );
    const drafts = [...groupBy(open, ({ fate }) => fate)].map(([fate, own]): Draft => {
      const removal = own.find((segment) => segment.removal)?.removal;
      const cause = removal ? ` See ${removal.what}, at ${timePhrase(investigated, removal.atMs, true)}.` : "";
      return {
        effect: "unknown",
        label: `${countOf(own)} undecided`,
        summary: `${subject(own, "is", "are")} not known to be in the table`,
        detail: `${reasonOf({ fate })} They are ${offsetsPhrase(own)}.${cause}`,
        nextStep:
          scope.identity === null
            ? "Give the pipeline an `identity` and run again."
            : "Check that `identity` names one record and matches the column, and look for the rows by hand before any replay.",
        evidence,
      };
    });
    if (drafts.length > 0 || scope.identity === null || !facts.rows.ok) return drafts;
    const idless = segments.filter(
      ({ bucket, method, firstMs }) =>
        method === "ledger" && firstMs !== null && (bucket === "present" || bucket === "misplaced"),
    );
    const unseen = segments.filter(({ bucket }) => bucket === "unknown");
    const timeless = placementOf(investigated) ? timelessRecords(investigated) : 0;
    const reasons = [
      idless.length > 0 && `${subject(idless, "has", "have")} no usable id, or could not be looked up.`,
      timeless > 0 &&
        `${plural(timeless, "record")} with a row ${agree(timeless, "has", "have")} no time that can be read at ${code(scope.eventTime?.field ?? "the key")}.`,
      (unseen.length > 0 || incomplete) && "Part of the window is undecided.",
    ].filter((reason) => reason !== false);
    if (reasons.length === 0) return null;
    const nextStep =
      "Check `identity` and `eventTime` against a record, and see what the earlier stages could not read.";
    return {
      effect: "unknown",
      label: "Only partly checked",
      summary: "Not every row could be checked",
      detail: reasons.join(" "),
      nextStep,
      evidence,
    };
  },
};

function timelessRecords({ facts }: Case): number {
  const found = valueOf(facts.rows)?.byId;
  const partitions = [...(valueOf(facts.records)?.partitions.values() ?? [])];
  const timed = new Set(
    partitions.flatMap(({ records }) => records.flatMap(({ id, eventMs }) => (eventMs === null ? [] : [id]))),
  );
  return sumOf(
    partitions,
    ({ records }) => records.filter(({ id }) => id !== null && !timed.has(id) && found?.get(id)?.length).length,
  );
}

const spared: Rule = {
  id: "partition.no-row-by-design",
  check: (investigated) => {
    const count = recordsIn(withFate(investigated, "collapsed", "folded", "view-filter")) + investigated.spared;
    if (count === 0) return null;
    const { facts } = investigated;
    const table = valueOf(facts.table);
    const ways = [
      table?.fedByView && "a materialized view left them out",
      table?.collapses && `${table.engine} folded them into other rows`,
    ];
    return {
      effect: "info",
      certainty: "inferred",
      label: `${formatCount(count)} by design`,
      summary: `${plural(count, "record")} made no row of ${agree(count, "its", "their")} own, by design`,
      detail: `They reached ClickHouse, and ${ways.filter(Boolean).join(" or ")}.`,
      nextStep: null,
      evidence: evidenceOf(facts.table, facts.viewRuns),
    };
  },
};

const folded: Rule = {
  id: "partition.ids-folded",
  check: (investigated) => {
    const segments = withFate(investigated, "folded");
    if (segments.length === 0) return null;
    const { facts } = investigated;
    return {
      effect: "warning",
      certainty: "inferred",
      label: `${plural(recordsIn(segments), "id")} folded away`,
      summary: `${subject(segments, "has", "have")} no row with ${agree(recordsIn(segments), "its", "their")} id, because ${valueOf(facts.table)?.engine ?? ""} folded ${agree(recordsIn(segments), "it", "them")} into others`,
      detail: `The engine keeps one row for each sorting key, and that key is not the pipeline's identity. See ${offsetsPhrase(segments)}.`,
      nextStep:
        "If each of these ids should have a row, the table's ORDER BY lacks a column. A replay would be folded away too.",
      evidence: evidenceOf(facts.table, facts.rows),
    };
  },
};

export const partitionStage: StageDefinition = {
  id: "partition",
  rules: [misplaced, removed, duplicates, tableMissing, unreadable, unconfigured, undecided, folded, spared],
  readings: ({ facts }) => [facts.rows, facts.tablePartitions, facts.table, facts.removals],
  describe: (investigated) => {
    const found = investigated.segments.filter(({ bucket, method }) => bucket === "present" && method === "identity");
    const placement = placementOf(investigated);
    return {
      headline: found.length > 0 ? `${plural(recordsIn(found), "row")} found in place` : "No row to check",
      note: placement ? `Table's days are in ${placement.tableZone}` : "",
    };
  },
};
