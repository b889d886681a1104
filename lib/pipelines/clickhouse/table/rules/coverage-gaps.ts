import type { Case } from "@/lib/core/case";
import { sentenceOf, type Entry } from "@/lib/core/classification";
import { code, countOf, offsetsPhrase, subject, timePhrase } from "@/lib/core/phrases";
import type { Reason } from "@/lib/core/reasons";
import { couldNotRead, type Draft, type Rule } from "@/lib/core/stage";
import { isInTable } from "@/lib/model/accounting";
import { allRecords } from "@/lib/model/facts/records";
import { groupBy } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import type { Undecodable } from "@/lib/model/record-format";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import { isTraced } from "../../ledger/coverage-gaps";
import { Placement } from "../placement";

const MOST_CAUSES = 10;

/** Where Kafka has deleted the record, its dead letter was read in its place. */
export function problemOf({ record, decision }: Entry): Undecodable | null {
  return (record ?? decision.letter?.original)?.undecoded?.problem ?? null;
}

function consequences(entries: Entry[]): string[] {
  const open = entries.filter(({ decision }) => decision.reason === "undecoded");
  const unwritten = open.filter(({ decision }) => !decision.coverageGap && !decision.logged);
  const lettered = open.filter(({ decision }) => decision.letter).length;
  const timeless = entries.filter(({ record }) => record?.undecoded?.hides === "time").length;
  const logged = entries.filter(({ record, decision }) => decision.logged && record?.undecoded?.hides === "row").length;
  return [
    unwritten.length > 0 &&
      `ClickHouse's logs show rows missing from ${offsetsPhrase(unwritten)}. That counts as unknown and not as lost, since only the decoded records can show whether a replay has restored them, or whether they make a row at all.`,
    lettered > 0 && `${formatCount(lettered)} of them ${agree(lettered, "is", "are")} in the dead-letter topic.`,
    logged > 0 &&
      `For ${plural(logged, "record")} the logs show a written batch, which does not show that the row is sound.`,
    timeless > 0 && `The day of ${plural(timeless, "record")} could not be checked.`,
  ].filter((sentence) => sentence !== false);
}

const undecoded: Rule = {
  id: "partition.undecoded",
  meaning:
    "Some records could not be decoded, so their ids or times were not read. It names each cause. It cannot call them lost or dead-lettered, even where the logs show that their batch was never written: a replay may have restored the rows.",
  behind: ["undecided"],
  check: ({ entries, facts }) => {
    const unread = entries.filter((entry) => problemOf(entry) !== null);
    const causes = [...groupBy(unread, problemOf)].sort(([, a], [, b]) => b.length - a.length);
    return causes.slice(0, MOST_CAUSES).flatMap(([problem, own]): Draft | [] => {
      if (!problem) return [];
      return {
        effect: "unknown",
        label: `${plural(unread.length, "record")} not decoded`,
        summary: `${plural(own.length, "record")} could not be decoded`,
        detail: [problem.reason, ...consequences(own)].join(" "),
        nextStep: problem.remedy,
        evidence: [...problem.evidence, ...facts.records.evidence],
      };
    });
  },
};

export const placementOf = ({ scope, facts }: Case): Placement | null => Placement.of(scope, valueOf(facts.table));

const tableMissing: Rule = {
  id: "partition.table-missing",
  meaning: "The table is not visible. It cannot tell a missing table from a missing grant.",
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
  meaning: "The table, its rows or the record of deletions could not be read, or no id was found at all.",
  explains: "unread",
  behind: ["insert.undecided", "insert.inconclusive"],
  check: ({ scope, facts }) => {
    if (!facts.table.ok) return couldNotRead("The table", facts.table);
    if (!facts.table.value.exists) return null;
    const shortfall = scope.identity && (valueOf(facts.rows)?.doubt ?? valueOf(facts.records)?.shortfall);
    const evidence = evidenceOf(facts.rows, facts.records);
    const someRows = shortfall ? [couldNotRead("Some of the rows", { ok: false, ...shortfall, evidence })] : [];
    if (!facts.removals.ok) return [couldNotRead("The record of deletions", facts.removals), ...someRows];
    if (scope.identity === null) return null;
    if (!facts.records.ok) return couldNotRead("The topic's records", facts.records);
    return facts.rows.ok ? someRows : couldNotRead("The table's rows", facts.rows);
  },
};

const unconfigured: Rule = {
  id: "partition.unconfigured",
  meaning:
    "The pipeline has no `identity`, or no usable `eventTime`. It cannot say whether the rows are still there, or under the right day.",
  explains: "consequence",
  check: (investigated) => {
    const { scope, facts } = investigated;
    if (scope.identity === null) {
      if (isTraced(facts)) return null;
      const doubt = valueOf(facts.hops)?.doubt;
      if (doubt)
        return couldNotRead("The rows under their offsets", { ok: false, ...doubt, evidence: facts.hops.evidence });
      return {
        effect: "unknown",
        label: "Rows not looked up",
        summary: "The rows themselves were not looked up",
        detail: "The logs say what was written, but not whether a row is still there or under the right day.",
        nextStep: "Give the pipeline an `identity` and an `eventTime`.",
        evidence: facts.table.evidence,
      };
    }
    if (!valueOf(facts.table)?.exists || placementOf(investigated)) return null;
    return {
      effect: "unknown",
      label: "Days not checked",
      summary: "The rows were not checked for being under the right day",
      detail: scope.eventTime
        ? `The table has no date or time column ${code(scope.eventTime.column)}.`
        : "The pipeline has no `eventTime`.",
      nextStep: "Set `eventTime` to the record's time field and the column that it goes to.",
      evidence: facts.table.evidence,
    };
  },
};

function remedyFor(reason: Reason, { scope, facts }: Case): string {
  if (reason === "resent")
    return `Do not replay them again. ${scope.identity ? "Run on a window that takes in the later copies." : "With an `identity`, a run looks for their rows."}`;
  if (scope.identity === null) return "Give the pipeline an `identity` and run again.";
  if (reason === "view-filter")
    return "Check that the view's query is meant to leave these out. If so, name them in `skips`.";
  if (reason !== "maybe-removed")
    return "Check that `identity` names one record and matches the column, and look for the rows by hand before any replay.";
  if (valueOf(facts.rows)?.disputed?.size) return "Run again when the replicas hold the same rows.";
  const ttl = valueOf(facts.table)?.ttl;
  return `Find out whether the rows were meant to go${ttl ? `, as by the table's TTL ${code(ttl)},` : ""} before any replay.`;
}

const undecided: Rule = {
  id: "partition.undecided",
  meaning:
    "The logs and the table disagree, a deletion may have touched the rows, a view may have made several rows of a record, an earlier change has outranked the last, or some records have no usable id or time.",
  explains: "undecided",
  check: (investigated) => {
    const { facts, scope, segments, incomplete } = investigated;
    const evidence = evidenceOf(facts.rows, facts.removals);
    const open = segments.filter(
      ({ bucket, logged, reason }) =>
        bucket === "unknown" &&
        reason !== "maybe-hop-lost" &&
        (logged || reason === "maybe-removed" || reason === "several-rows"),
    );
    const drafts = [...groupBy(open, ({ reason }) => reason)].map(([reason, own]): Draft => {
      const removal = own.find((segment) => segment.removal)?.removal;
      const cause = removal ? ` See ${removal.what}, at ${timePhrase(investigated, removal.atMs, true)}.` : "";
      return {
        effect: "unknown",
        label: `${countOf(own)} undecided`,
        summary: `${subject(own, "is", "are")} not known to be in the table`,
        detail: `${sentenceOf({ reason })} They are ${offsetsPhrase(own)}.${cause}`,
        nextStep: remedyFor(reason, investigated),
        evidence,
      };
    });
    if (drafts.length > 0 || scope.identity === null || !facts.rows.ok) return drafts;
    const idless = segments.filter(
      ({ bucket, method, firstMs }) => method === "ledger" && firstMs !== null && isInTable(bucket),
    );
    const unseen = segments.filter(({ bucket }) => bucket === "unknown");
    const timeless = placementOf(investigated) ? timelessRecords(investigated) : 0;
    const reasons = [
      idless.length > 0 && `${subject(idless, "was", "were")} not looked up.`,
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
  const records = allRecords(facts.records);
  const timed = new Set(records.flatMap(({ id, eventMs }) => (eventMs === null ? [] : [id])));
  return records.filter(({ id }) => id !== null && !timed.has(id) && found?.get(id)?.length).length;
}

export const coverageGapRules: Rule[] = [tableMissing, unreadable, unconfigured, undecoded, undecided];
