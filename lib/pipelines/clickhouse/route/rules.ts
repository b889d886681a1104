import type { Case } from "@/lib/core/case";
import { bucketOf } from "@/lib/core/classification";
import { code, countOf, offsetsPhrase, subject, timePhrase, withReason } from "@/lib/core/phrases";
import { recordsIn } from "@/lib/core/segments";
import { couldNotRead, type About, type Draft, type Rule, type StageDefinition } from "@/lib/core/stage";
import { isInTable } from "@/lib/model/accounting";
import type { GroupDifference, Hop, HopCheck } from "@/lib/model/facts/route";
import { dotted } from "@/lib/model/facts/table";
import { sumOf } from "@/lib/model/grouping";
import { observed, valueOf } from "@/lib/model/observed";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import { alteredAt } from "../values/rules";

type HopRule = About & { check(hop: Hop, found: HopCheck, investigated: Case): Omit<Draft, "evidence"> | null };

const named = ({ table }: Hop["name"]): string => code(table);

const lost: HopRule = {
  id: "hop.lost",
  meaning:
    "Records reached the table before, the view's query keeps them, and its table lacks their rows. It cannot see the view, or a table that it joins, as it was then.",
  cause: "A step inside the database did not pass some records on.",
  check: (hop, { repair }, investigated) => {
    const own = withReason(investigated, "hop-lost").filter((segment) => segment.hop === hop.id);
    if (own.length === 0) return null;
    const why =
      hop.kind === "buffer"
        ? "They never reached the Buffer table, or it has lost them. It discards its rows if its destination is away at a flush, and loses them in a crash."
        : `${named(hop.name)} makes rows of them when it is run now. So at the time the view was detached, failed or was different, or a table that it joins was.`;
    return {
      effect: "failing",
      label: `Lost ${countOf(own)}`,
      summary: `${subject(own, "is", "are")} missing from ${named(hop.to)}, ${hop.kind === "buffer" ? "and from" : "after reaching"} ${named(hop.from)}`,
      detail: `${why} They are ${offsetsPhrase(own)}.`,
      nextStep:
        repair.length > 0
          ? `${named(hop.from)} still has the rows, and the recovery plan has the statement that passes them on. Do not replay them.`
          : "Follow the recovery plan.",
    };
  },
};

function groupsRule(direction: GroupDifference["direction"], about: About, is: string, why: string): HopRule {
  return {
    ...about,
    check: (hop, { groups }) => {
      const own = groups?.differences.filter((one) => one.direction === direction) ?? [];
      if (own.length === 0) return null;
      const examples = own
        .slice(0, 3)
        .map(
          ({ key, measure, expected, held }) =>
            `In ${code(key)}, ${code(measure)} is ${held} and should be ${expected}.`,
        );
      return {
        effect: "failing",
        label: `${plural(own.length, "group")} ${is}`,
        summary: `${formatCount(own.length)} of ${plural(groups?.count ?? 0, "group")} in ${named(hop.to)} ${agree(own.length, "is", "are")} ${is}`,
        detail: `${examples.join(" ")} ${why}`,
        nextStep: `Do not replay. Once no more rows come for these groups, delete them from ${named(hop.to)} and run the view's query for them again.`,
      };
    },
  };
}

const doubled: HopRule = {
  id: "hop.duplicates",
  meaning: "The view's table has more copies of a row than the view makes of the records.",
  explains: "wrong-rows",
  cause: "A step inside the database passed some records on twice.",
  check: (hop, { surplus }) =>
    surplus === 0
      ? null
      : {
          effect: "failing",
          label: plural(surplus, "duplicate row"),
          summary: `${named(hop.to)} has ${plural(surplus, "duplicate row")}`,
          detail:
            "A view runs again for a batch that its source takes for a repeat. A backfill that overlaps does the same.",
          nextStep:
            "Delete the surplus rows, and set `deduplicate_blocks_in_dependent_materialized_views=1` for the writer.",
        },
};

const unchecked: HopRule = {
  id: "hop.unchecked",
  meaning:
    "The hop could not be checked for some or all records, for the reason that the finding gives. That leaves records unknown on the way to `sink.table`, and wherever the view throws or rows were deleted.",
  explains: "undecided",
  behind: ["partition.undecided", "insert.undecided", "insert.inconclusive"],
  check: (hop, { doubt, lacking, groups, ...found }, { segments }) => {
    // The run can know of a deletion that leaves open whether the hop ever wrote them.
    const open = Math.min(
      lacking - recordsIn(segments.filter((one) => one.hop === hop.id)),
      recordsIn(segments.filter(({ bucket }) => bucket === "unknown")),
    );
    const unsure = found.unsure + Math.max(0, open);
    if (!doubt && (unsure === 0 || groups?.differences.length)) return null;
    return {
      effect: "unknown",
      label: unsure > 0 ? `${plural(unsure, "record")} undecided` : "Not checked",
      summary: `The step from ${named(hop.from)} to ${named(hop.to)} could not be checked${unsure > 0 ? ` for ${plural(unsure, "record")}` : ""}`,
      detail:
        doubt?.reason ??
        (open > 0
          ? "The table lacks their rows, which may have been written and then deleted."
          : "The table has rows that may be theirs with other values, or may be other records'."),
      nextStep:
        doubt?.remedy ??
        "Compare them by hand. A view that keeps each record's id, or its partition and offset, lets a run decide.",
    };
  },
};

const sampled: HopRule = {
  id: "hop.sampled",
  meaning: "The run did not read every record of the window, and the hop does not lead to the table that it looked in.",
  explains: "consequence",
  check: (hop, _, { entries }) =>
    hop.feedsTable || entries.every(({ record, decision }) => record || !isInTable(bucketOf(decision)))
      ? null
      : {
          effect: "unknown",
          label: "Only partly checked",
          summary: `${named(hop.name)} was run on only some of the window's records`,
          detail: "A run samples a large window.",
          nextStep: "Investigate a shorter window, or raise `limits.fullCheckRecords`.",
        },
};

const changed: HopRule = {
  id: "hop.view-changed",
  meaning: "The view was made or changed after the window's first record. It was checked as it is now.",
  caveat: "What a step inside the database did before it was changed.",
  check: (hop, { changedMs }, investigated) =>
    changedMs === null
      ? null
      : {
          effect: "warning",
          label: "Changed since",
          summary: `${named(hop.name)} was made or changed at ${timePhrase(investigated, changedMs, true)}`,
          detail:
            "Earlier records went through another query, or through none. They were checked against the one that it has now.",
          nextStep: null,
        },
};

const droppedPhrase = ({ dropped }: HopCheck): string =>
  listed(
    dropped.map(({ clause, records }) => `${dropped.length > 1 ? `${formatCount(records)} ` : ""}by ${code(clause)}`),
    3,
  );

const leftOut: HopRule = {
  id: "hop.left-out",
  meaning: "The view's own query, run on these records, makes no row of them. It names the clause.",
  check: (hop, found) => {
    const count = sumOf(found.dropped, ({ records }) => records);
    if (count === 0) return null;
    return {
      effect: "info",
      label: `${formatCount(count)} left out`,
      summary: `${named(hop.name)} leaves out ${formatCount(count)} of ${plural(found.records, "record")}`,
      detail: `They are left out ${droppedPhrase(found)}.`,
      nextStep: "Check that none of them belongs in the report.",
    };
  },
};

const buffered: HopRule = {
  id: "hop.buffered",
  meaning: "The Buffer table shows rows that its destination lacks. They are only in memory.",
  check: (hop, _, investigated) => {
    const own = hop.kind === "buffer" ? withReason(investigated, "buffered") : [];
    if (own.length === 0) return null;
    return {
      effect: "info",
      when: "now",
      label: `${countOf(own)} buffered`,
      summary: `${subject(own, "is", "are")} waiting in ${named(hop.name)}`,
      detail: "They are in memory until it flushes, and a crash would lose them.",
      nextStep: null,
    };
  },
};

const uncompared: HopRule = {
  id: "hop.columns-left-out",
  meaning: "These columns cannot be worked out again or added up exactly, as with `now()`, a joined value or `uniq`.",
  check: (_, { leftOut: columns }) =>
    columns.length === 0
      ? null
      : {
          effect: "info",
          label: "Some columns left out",
          summary: `${listed(columns.map(code))} ${agree(columns.length, "was", "were")} not compared`,
          detail: "Such a value depends on the time, on another table or on how the records were batched.",
          nextStep: null,
        },
};

const HOP_RULES = [
  lost,
  groupsRule(
    "short",
    {
      id: "hop.rollup-short",
      meaning:
        "A group's totals are lower than the view makes of all the rows before it. It cannot say which records it lacks, or that they are the window's.",
      cause: "A summary inside the database is lower than the records behind it.",
    },
    "short",
    "The view was away or threw for some inserts.",
  ),
  groupsRule(
    "over",
    {
      id: "hop.rollup-over",
      meaning:
        "A group's totals are higher than the view makes of all the rows before it. The surplus counts as duplicates, or as one where the rollup keeps no count.",
      explains: "wrong-rows",
      cause: "A summary inside the database is higher than the records behind it.",
    },
    "too high",
    "A view counts a batch again that its source takes for a repeat.",
  ),
  ...[doubled, unchecked, sampled, changed, leftOut, buffered, uncompared],
];

const unreadable: Rule = {
  id: "hop.unreadable",
  meaning: "The records could not be read, so no view was run on them.",
  explains: "consequence",
  check: ({ facts }) => (facts.hops.ok ? null : couldNotRead("The records for the check", facts.hops)),
};

export function hopStage(hop: Hop): StageDefinition {
  const foundIn = ({ facts }: Case): HopCheck | undefined => valueOf(facts.hops)?.hops.get(hop.id);
  const forHop = (rule: HopRule): Rule => ({
    ...rule,
    check: (investigated) => {
      const found = foundIn(investigated);
      const draft = found && rule.check(hop, found, investigated);
      return draft ? { ...draft, evidence: found.evidence } : null;
    },
  });
  return {
    id: hop.id,
    name: hop.name.table,
    ...(hop.after && { after: hop.after }),
    rules: [unreadable, alteredAt(hop.id), ...HOP_RULES.map(forHop)],
    readings: (investigated) => [observed(null, foundIn(investigated)?.evidence ?? [])],
    describe: (investigated) => {
      const { records = 0, passedOn = 0, dropped = [], groups = null } = foundIn(investigated) ?? {};
      const left = sumOf(dropped, (one) => one.records);
      const passed = groups
        ? `${plural(groups.count, "group")} ${agree(groups.count, "agrees", "agree")}`
        : `${plural(passedOn, "record")} passed on`;
      const to = hop.to.database === hop.from.database ? hop.to.table : dotted(hop.to);
      return {
        headline:
          records === 0 ? "No record to check" : `${passed}${left > 0 ? `, ${formatCount(left)} left out` : ""}`,
        note: `${hop.from.table} → ${to}`,
      };
    },
  };
}

const NOWHERE = { database: "", table: "" };

/** For the list of all rules. */
export const ANY_HOP: StageDefinition = hopStage({
  id: "hop-0",
  after: null,
  kind: "view",
  name: NOWHERE,
  from: NOWHERE,
  to: NOWHERE,
  isOnTheWay: false,
  feedsTable: false,
});

/** A view that leaves out real orders looks like any other, so the verdict says what each leaves out. */
export function leftOutSentence({ scope, facts }: Case): string {
  const checks = (scope.hops ?? []).flatMap((hop) => {
    const found = valueOf(facts.hops)?.hops.get(hop.id);
    return found?.dropped.length ? [{ hop, found, count: sumOf(found.dropped, ({ records }) => records) }] : [];
  });
  const first = checks
    .sort((a, b) => Number(b.hop.isOnTheWay) - Number(a.hop.isOnTheWay) || b.count - a.count)
    .slice(0, 2);
  const phrases = first.map(
    ({ hop, found, count }) => `${named(hop.name)} leaves out ${formatCount(count)}, ${droppedPhrase(found)}.`,
  );
  const others = checks.length - first.length;
  return [
    ...phrases,
    ...(others > 0 ? [`So ${agree(others, "does", "do")} ${plural(others, "more view")}.`] : []),
  ].join(" ");
}
