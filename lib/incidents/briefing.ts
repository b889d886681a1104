import { totalOf } from "@/lib/core/decimal";
import { missingIn, wrongIn } from "@/lib/model/accounting";
import {
  briefingSchema,
  DEFAULT_IMPACT,
  STANDINGS,
  type Briefing,
  type Figures,
  type Impact,
  type Standing,
} from "@/lib/model/briefing";
import { distinct, least, sumOf } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import type { RunSummary } from "@/lib/model/run-state";
import type { StageId } from "@/lib/model/stage";
import { covers, coverTogether } from "@/lib/model/time";
import { formatDecimal } from "@/lib/wording/amount";
import { agree, formatCount, formatShare, listed } from "@/lib/wording/count";
import { cannotTell, isBlank, type Period } from "./periods";
import { causesOf, risksIn, uncheckedIn, withFailover } from "./plain-findings";
import { isWrong } from "./record-states";

const ONGOING = { yes: "ongoing", no: "stopped", unknown: "missing" } as const;
const NOT_RECONFIRMED = "Whether some of the records that were missing earlier are back.";
const NOT_RECHECKED = "Whether the records that were stored wrongly have been put right.";

const NOTHING_NEW = "Anything since this time: the latest check could read nothing.";

/** Whether a later run has asked about the whole window of each of these, and has left its word standing. */
function unconfirmed({ runs }: Period, among: Run[]): boolean {
  const askedAgain = (run: Run): boolean =>
    runs.slice(runs.indexOf(run) + 1).some((later) => !isBlank(later) && covers(later, run));
  return among.length > 0 && among.every(askedAgain);
}

const wrongBy = ({ segments }: Period): Run[] => distinct(segments.filter(isWrong).map(({ run }) => run));

/** The word on whether it goes on is that of the run which looked furthest. */
function ongoingIn({ missingBy, lead }: Period): Standing {
  const furthest = missingBy.reduce((a, b) => (Date.parse(b.window.to) >= Date.parse(a.window.to) ? b : a), lead);
  return ONGOING[furthest.plan?.ongoing.answer ?? "unknown"];
}

/** A run can fail to tell for more than its unknown records, as where a partition was not read. */
function hasUntoldTime({ runs }: Period): boolean {
  const told = runs.filter((run) => !cannotTell(run));
  return runs.some((run) => cannotTell(run) && !run.accounting?.unknown && !coverTogether(told, run));
}

function standingOf(period: Period): Standing {
  const { runs, run, missingBy, segments, comparison } = period;
  const { unknown = 0 } = run.accounting ?? {};
  if (unconfirmed(period, missingBy)) return "unconfirmed";
  const uncounted = run.outcome === "rows-missing" && missingIn(period.lead.accounting) === 0;
  if (missingIn(run.accounting) > 0 || uncounted) return ongoingIn(period);
  if (unconfirmed(period, wrongBy(period))) return "unconfirmed";
  if (unknown > 0 || hasUntoldTime(period)) return "cannot-tell";
  const heldUp = segments.some((segment) => segment.bucket === "pending" && segment.run.outcome === "delayed");
  // A consumer that was rewound, or has yet to reach a replay, has them as pending. Until it writes them, nothing is repaired.
  if (heldUp || run.outcome === "delayed" || comparison.stillMissing > 0) return "delayed";
  if (wrongIn(run.accounting) > 0) return "wrong";
  const newest = runs.findLast(({ outcome }) => outcome !== "rows-missing");
  const lossless = [newest, period.lead].filter((one) => one?.outcome !== "rows-missing");
  if (lossless.some((one) => one?.stages.some(({ status }) => status === "failing"))) return "at-risk";
  return comparison.recovered > 0 ? "repaired" : "clear";
}

function figuresOf(
  { run: { accounting }, missingBy, stillMissing, comparison }: Period,
  standing: Standing,
): Figures | null {
  if (accounting === null) return null;
  const missing = missingIn(accounting);
  // Where some of a run's are back, which side of its split they fell on is not known, so the worse side keeps its count.
  const recoverable = sumOf(missingBy, ({ id, recovery }) => {
    const own = sumOf(stillMissing, ({ runId, records }) => (runId === id ? records : 0));
    return recovery ? Math.max(0, own - recovery.unrecoverable) : 0;
  });
  const inNormalFlight = standing === "clear" || standing === "repaired" || standing === "wrong";
  return {
    total: accounting.total,
    missing,
    recoverable: Math.min(missing, recoverable),
    gone: Math.max(0, missing - recoverable),
    delayed: inNormalFlight ? 0 : accounting.pending,
    misplaced: accounting.misplaced,
    duplicates: accounting.duplicates,
    altered: accounting.altered ?? 0,
    undecided: accounting.unknown,
    recovered: comparison.recovered,
  };
}

const DESTINATIONS: Partial<Record<StageId, string>> = { mirror: "the second site", index: "the search index" };

/** A destination that the config leaves out is named after the chain's last stage. */
function wordsFor({ stages, unit }: Run, given: Impact = DEFAULT_IMPACT): Impact {
  const impact = unit && given.records === DEFAULT_IMPACT.records ? { ...given, records: "rows" } : given;
  const named = DESTINATIONS[stages.at(-1)?.id ?? "partition"];
  return named && impact.destination === DEFAULT_IMPACT.destination ? { ...impact, destination: named } : impact;
}

/** All that can be said without a result. */
function outline({ pipeline, window, timezone }: Run | RunSummary, standing: Standing, words: Impact): Briefing {
  return {
    pipeline,
    window,
    timezone,
    standing,
    headline: headlineOf(standing, null, words),
    asOf: null,
    figures: null,
    deadline: null,
    causes: [],
    risks: [],
    affects: words.affects,
    unchecked: [],
    stages: [],
    checking: standing === "checking",
    recorded: false,
    otherPeriods: [],
    incident: null,
  };
}

/** A run has only a total, so it holds only while all that the run found missing still is, and is counted once. */
function worthOf({ run, missingBy }: Period): string {
  const [missing, units] = [missingIn(run.accounting), distinct(missingBy.map(({ impact }) => impact?.amount?.unit))];
  const amounts = missingBy.flatMap(({ missingAmount }) => missingAmount ?? []);
  if (
    amounts.length === 0 ||
    units.length > 1 ||
    sumOf(missingBy, ({ accounting }) => missingIn(accounting)) !== missing
  )
    return "";
  const [sum, counted] = [totalOf(amounts.map((one) => one.sum)), sumOf(amounts, ({ records }) => records)];
  // Money is not written as 12.5.
  const shown = formatDecimal(sum.toFixed().replace(/\.\d$/, "$&0"));
  const which =
    counted === missing ? agree(missing, "It is", "They are") : `${formatCount(counted)} of them ${are(counted)}`;
  return ` ${which} worth ${shown} ${units[0] ?? ""}.`;
}

export function briefingOf(period: Period, impact: Impact | undefined, now: Date): Briefing {
  const { run, runs, lead, missingBy, foundBy } = period;
  const words = wordsFor(run, impact);
  const standing = standingOf(period);
  const figures = figuresOf(period, standing);
  // Where the lead run no longer shows a fault, its cause is that of the run that found it.
  const found = standing === "repaired" ? foundBy : [...missingBy, ...wrongBy(period)];
  const untilMs = least(missingBy.map(({ recovery }) => (recovery?.until ? Date.parse(recovery.until) : null)));
  const onlyWrong = standing === "unconfirmed" && missingBy.length === 0;
  const caveats = [
    unconfirmed(period, missingBy) && NOT_RECONFIRMED,
    unconfirmed(period, wrongBy(period)) && NOT_RECHECKED,
    runs.slice(runs.indexOf(lead) + 1).some((later) => later === runs.at(-1) && isBlank(later)) && NOTHING_NEW,
  ].filter((caveat) => caveat !== false);
  const headline = onlyWrong ? unmendedHeadline(words) : headlineOf(standing, figures, words) + worthOf(period);
  // Parsing drops whatever the schema does not list.
  return briefingSchema.parse({
    ...outline(run, standing, words),
    headline: withFailover(headline, run),
    asOf: (runs.findLast((one) => !isBlank(one)) ?? run).finishedAt,
    figures,
    deadline: untilMs === null ? null : { at: new Date(untilMs).toISOString(), passed: untilMs <= now.getTime() },
    causes: causesOf(...found, run),
    risks: risksIn(run),
    unchecked: [...caveats, ...uncheckedIn(run)],
    stages: run.stages,
  } satisfies Briefing);
}

export function briefingOfUnfinished(run: RunSummary, impact: Impact = DEFAULT_IMPACT): Briefing {
  return { ...outline(run, run.status === "running" ? "checking" : "not-checked", impact), recorded: run.recorded };
}

/** Of two that stand alike, the one with more missing, and then the newer. */
export function byGravity(a: Briefing, b: Briefing): number {
  return (
    STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) ||
    (b.figures?.missing ?? 0) - (a.figures?.missing ?? 0) ||
    Date.parse(b.asOf ?? b.window.to) - Date.parse(a.asOf ?? a.window.to)
  );
}

/** Only the plural of a pipeline's records is known, so one of them is "1 of 11 orders". */
function part(count: number, { total }: Figures, { records }: Impact): string {
  return `${formatCount(count)} of ${formatCount(total)} ${records} (${formatShare(count, total)})`;
}

const are = (count: number): string => agree(count, "is", "are");

function wrongRows(figures: Figures, impact: Impact): string {
  const { misplaced, duplicates, altered = 0, recovered } = figures;
  const faults = [
    misplaced > 0 && `${part(misplaced, figures, impact)} ${are(misplaced)} under the wrong day or time`,
    altered > 0 && `${part(altered, figures, impact)} ${are(altered)} stored with a wrong value`,
    duplicates > 0 &&
      `there ${are(duplicates)} ${formatCount(duplicates)} extra ${agree(duplicates, "copy", "copies")}`,
  ].filter((fault) => fault !== false);
  const lead = recovered > 0 ? `The missing ${impact.records} are back in` : `No ${impact.records} are missing from`;
  return `${lead} ${impact.destination}, but ${listed(faults)}.`;
}

const unmendedHeadline = ({ records, destination }: Impact): string =>
  `Some ${records} were stored wrongly in ${destination}, and the latest check could not confirm that they are right now.`;

function headlineOf(standing: Standing, figures: Figures | null, impact: Impact): string {
  const { records, destination } = impact;
  if (standing === "checking") return `The check for missing ${records} has not finished yet.`;
  if (standing === "not-checked") return `The check for missing ${records} stopped before it had a result.`;
  if (figures === null) return `It is not yet known whether any ${records} are missing from ${destination}.`;
  const { total, missing, delayed, undecided, recovered } = figures;
  switch (standing) {
    case "ongoing":
    case "missing":
    case "stopped":
      return missing === 0
        ? `Some ${records} are missing from ${destination}. How many is not yet known.`
        : `${undecided > 0 ? "At least " : ""}${part(missing, figures, impact)} ${are(missing)} missing from ${destination}.`;
    case "unconfirmed":
      return `${part(missing, figures, impact)} ${agree(missing, "was", "were")} missing from ${destination}, and the latest check could not confirm the repair.`;
    case "cannot-tell":
      return undecided > 0
        ? `It is not yet known whether ${part(undecided, figures, impact)} reached ${destination}.`
        : `Part of this period could not be checked, so ${records} may be missing from ${destination}.`;
    case "delayed":
      return `${part(delayed, figures, impact)} ${are(delayed)} delayed on the way to ${destination}.`;
    case "wrong":
      return wrongRows(figures, impact);
    case "repaired":
      return `The missing ${records} are back in ${destination}: ${formatCount(recovered)} of ${formatCount(recovered)} recovered.`;
    case "at-risk":
    case "clear":
      if (total === 0) return `No ${records} were on their way to ${destination} in this period.`;
      return `No ${records} are missing from ${destination}: ${formatCount(total)} of ${formatCount(total)} accounted for.`;
  }
}
