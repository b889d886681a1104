import Big from "big.js";
import { totalOf } from "@/lib/core/decimal";
import { code } from "@/lib/core/phrases";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { valueOf, type Observed } from "@/lib/model/observed";
import {
  CAUSES,
  type Cause,
  type HopFigures,
  type NumberAsked,
  type Reconciliation,
  type TopicFigures,
} from "@/lib/model/reconciliation";
import type { Diagnosis } from "@/lib/model/run";
import { formatDecimal } from "@/lib/wording/amount";
import { formatShare, listed, plural } from "@/lib/wording/count";

type Figures = Pick<HopFigures, "count" | "sum">;
type Hop = TopicFigures["hops"][number];

/** As much as adding floats up in another order can come to. */
const ROUNDING = 1e-7;

const isMeasured = ({ count, sum }: Figures): boolean => count !== null || sum !== null;

/** Null for a figure that any of them lacks. */
function added(all: Figures[]): Figures {
  const [counts, sums] = [all.flatMap(({ count }) => count ?? []), all.flatMap(({ sum }) => sum ?? [])];
  return {
    count: counts.length === all.length ? sumOf(counts, Number) : null,
    sum: sums.length === all.length ? totalOf(sums).toFixed() : null,
  };
}

const negated = ({ count, sum }: Figures): Figures => ({
  count: count && -count,
  sum: sum && new Big(sum).neg().toFixed(),
});
const isNothing = ({ count, sum }: Figures): boolean => !count && (sum === null || new Big(sum).eq(0));

/** What is left of a hop's difference once its records' causes are taken off, so that the causes always add up. */
function restAt(hop: Hop, rest: Figures, { alsoFilledBy }: NumberAsked): Cause {
  const base = { at: hop.name, records: null, evidence: hop.evidence, ...rest };
  const isShort = rest.count ? rest.count < 0 : rest.sum?.startsWith("-") === true;
  if (hop.isFloat && !rest.count && Math.abs(Number(rest.sum)) <= ROUNDING * Math.abs(Number(hop.sum)))
    return { ...base, kind: "rounding", detail: "The column is a float." };
  const isWithin = (key: "count" | "sum"): boolean =>
    rest[key] === null || new Big(rest[key]).abs().lte(new Big(hop.later?.[key] ?? 0).abs());
  if (hop.later && isWithin("count") && isWithin("sum"))
    return {
      ...base,
      kind: "later",
      detail: "The table has whole days, and rows went on coming while it was checked.",
    };
  if (hop.rollup === (isShort ? "rollup-short" : "rollup-over"))
    return {
      ...base,
      kind: hop.rollup,
      detail: `Its totals are ${isShort ? "lower" : "higher"} than ${code(hop.via ?? "")} makes of the rows before it. A rollup does not say whose rows it has.`,
    };
  const others =
    alsoFilledBy.length > 0 ? `, as ${listed(alsoFilledBy.map(code))} ${alsoFilledBy.length > 1 ? "do" : "does"}` : "";
  const detail = isShort
    ? "The table has less than it should, and no record is shown to be why. See the stages that are unknown."
    : `No record of the period explains it. Something else may write to the table${others}, or rows came while it was read.`;
  return { ...base, kind: "unexplained", detail };
}

/** A mistyped filter gives this too. */
const isEmpty = (topic: Figures, causes: Cause[]): boolean => topic.count === 0 && causes.length === 0;

function headlineOf(asked: NumberAsked, first: Hop, last: Figures | undefined, causes: Cause[]): string {
  const key = asked.sum !== null && (last?.sum ?? null) !== null ? "sum" : "count";
  const [own, sent] = [last?.[key] ?? null, first[key]].map((one) => (one === null ? null : new Big(one)));
  if (!own) return `Rowtrace cannot work out the figure in ${code(asked.table)}.`;
  const shown = (amount: Big): string =>
    key === "sum" ? formatDecimal(amount.toFixed()) : plural(amount.toNumber(), "row");
  const is =
    key === "sum"
      ? `${code(asked.sum ?? "")} in ${code(asked.table)} is ${shown(own)}`
      : `${code(asked.table)} has ${shown(own)}`;
  if (!sent) return `${is}. What the topic has is not known.`;
  if (first.isDoubtful) return `${is}. What the topic has is in doubt.`;
  if (isEmpty(first, causes)) return "No record and no row of the period fits. Check the filters and the period.";
  const faults = causes.filter(({ kind }) => CAUSES[kind][0] === "fault");
  const isAllKnown = causes.every((cause) => CAUSES[cause.kind][0] !== "unknown" && cause[key] !== null);
  const due = own.minus(totalOf(faults.map((cause) => String(cause[key] ?? 0))));
  if (isAllKnown && !due.eq(sent))
    return due.eq(own)
      ? `${is}, and its difference from the topic's ${formatDecimal(sent.toFixed())} is ${faults.length > 0 ? "right by chance" : "meant"}.`
      : `${is}, and should be ${formatDecimal(due.toFixed())}.`;
  if (own.eq(sent)) return `${is}, as in the topic${causes.length > 0 ? ", but differences cancel out" : ""}.`;
  const gap = own.minus(sent).abs();
  const share = gap.lt(sent) ? ` (${formatShare(gap.toNumber(), sent.toNumber())})` : "";
  return `${is}: ${formatDecimal(gap.toFixed())}${share} ${own.lt(sent) ? "less" : "more"} than the topic's ${formatDecimal(sent.toFixed())}.`;
}

/** Puts the topics' figures together. Each table's own is the same for all of them. */
export function reconciliationOf(asked: NumberAsked, read: Observed<TopicFigures>[]): Reconciliation {
  const parts = read.flatMap((one) => valueOf(one) ?? []).filter(({ hops }) => hops.length > 0);
  const [failure, topics] = [read.find((one) => !one.ok), parts.flatMap(({ hops }) => hops[0] ?? [])];
  const why = failure ? `${failure.reason} ${failure.remedy}` : "";
  const unmeasured = { count: null, sum: null, evidence: failure?.evidence ?? [] };
  const topic: Hop = {
    name:
      listed(
        topics.map(({ name }) => name),
        3,
      ) || "The topic",
    ...(failure || topics.length === 0 ? unmeasured : { ...added(topics), evidence: [] }),
    note: [...new Set([why, ...topics.map(({ note }) => note)])].join(" ").trim(),
    ...(topics.some(({ isDoubtful }) => isDoubtful) && { isDoubtful: true }),
  };
  const tables = parts[0]?.hops.slice(1) ?? [
    { name: asked.table, ...unmeasured, note: why ? "" : "The pipeline's route does not lead to it." },
  ];
  const causes: Cause[] = [];
  let before = topic;
  for (const hop of tables.filter(isMeasured)) {
    const difference = added([hop, negated(before)]);
    const own = parts.flatMap((part) => part.causes).filter(({ at }) => at === hop.name);
    const merged = [...groupBy(own, ({ kind, detail }) => kind + detail).values()].flatMap(([first, ...others]) => {
      if (!first) return [];
      const all = [first, ...others];
      const { count, sum } = added(all);
      const figures = { count: difference.count === null ? null : count, sum: difference.sum === null ? null : sum };
      return {
        ...first,
        ...figures,
        records: sumOf(all, ({ records }) => records ?? 0),
        evidence: all.flatMap(({ evidence }) => evidence),
      };
    });
    const rest = added([
      difference,
      ...merged.map(({ count, sum }) => negated({ count: count ?? 0, sum: sum ?? "0" })),
    ]);
    const isMeant = ({ kind }: Cause): number => Number(CAUSES[kind][0] === "meant");
    const bySize = (a: Cause, b: Cause): number =>
      isMeant(a) - isMeant(b) || Math.abs(Number(b.sum ?? b.count)) - Math.abs(Number(a.sum ?? a.count));
    causes.push(
      ...merged.filter((one) => !isNothing(one)).sort(bySize),
      ...(isNothing(rest) ? [] : [restAt(hop, rest, asked)]),
    );
    before = hop;
  }
  const last = tables.at(-1);
  const overall = last && added([last, negated(topic)]);
  const classes = new Set(causes.map(({ kind }) => CAUSES[kind][0]));
  const isOpen =
    !overall ||
    (asked.sum === null ? overall.count : overall.sum) === null ||
    classes.has("unknown") ||
    topic.isDoubtful === true ||
    isEmpty(topic, causes);
  return {
    ...asked,
    answer: classes.has("fault") ? "differs" : isOpen ? "unknown" : "agrees",
    headline: headlineOf(asked, topic, last, causes),
    hops: [topic, ...tables].map(({ name, via, count, sum, note, evidence }) => ({
      name,
      ...(via !== undefined && { via }),
      count,
      sum,
      note,
      evidence,
    })),
    causes,
  };
}

/** A run that was asked about a number is not green while the number is in doubt. Viewers read its headline. */
export function inLightOf(
  { answer }: Reconciliation,
  { outcome, verdict }: Diagnosis,
): Pick<Diagnosis, "outcome" | "verdict"> {
  if (outcome !== "all-accounted-for" || answer === "agrees") return { outcome, verdict };
  const headline = `No record is missing, but the number ${answer === "differs" ? "differs from the topic's" : "could not be confirmed"}.`;
  return { outcome: "cannot-tell", verdict: { ...verdict, headline } };
}
