import { missingIn } from "@/lib/model/accounting";
import { type Briefing, briefingSchema, type Figures, type Standing, STANDINGS } from "@/lib/model/briefing";
import { DEFAULT_IMPACT, type Impact } from "@/lib/model/impact";
import type { Run } from "@/lib/model/run";
import type { RunSummary } from "@/lib/model/run-state";
import type { StageId } from "@/lib/model/stage";
import { headlineOf, unmendedHeadline } from "./headline";
import { type Loss, lossesOf, type Period, uncheckedFaultOf, wronglyMissing } from "./periods";
import { causesOf, hasFinding, risksIn, uncheckedIn } from "./plain-findings";
import { withFailover } from "./plain-mirror";

const ONGOING = { yes: "ongoing", no: "stopped", unknown: "missing" } as const;
const NOT_RECONFIRMED = "Whether some of the records that were missing earlier are back.";
const NOT_RECHECKED = "Whether the records that were stored wrongly have been put right.";

/** What the earlier runs of a period add to its newest. */
interface Past {
  losses: Loss[];
  /** The loss with the most records that the newest run could not decide. */
  unsettled: Loss | null;
  fault: Run | null;
  /** Called missing by the newest run, and known to be back. */
  back: number;
}

function pastOf(period: Period): Past {
  const losses = lossesOf(period);
  const [unsettled = null] = losses
    .filter(({ comparison }) => comparison.undecided > 0)
    .sort((a, b) => b.comparison.undecided - a.comparison.undecided);
  return { losses, unsettled, fault: uncheckedFaultOf(period), back: wronglyMissing(period) };
}

function standingOf(run: Run, { losses, unsettled, fault, back }: Past): Standing {
  if (back > 0 && back === missingIn(run.accounting)) return "unconfirmed";
  if (run.outcome === "rows-missing") return ONGOING[run.plan?.ongoing.answer ?? "unknown"];
  if (unsettled || fault) return "unconfirmed";
  if (run.outcome === "cannot-tell" || hasFinding(run, "kafka.before-retention")) return "cannot-tell";
  // A consumer that was rewound has them as pending again. Until it writes them, nothing is repaired.
  if (run.outcome === "delayed" || losses.some(({ repaired }) => !repaired)) return "delayed";
  if (run.outcome === "rows-wrong") return "wrong";
  if (run.stages.some(({ status }) => status === "failing")) return "at-risk";
  return losses.length > 0 ? "repaired" : "clear";
}

function figuresOf(
  { accounting, recovery }: Run,
  standing: Standing,
  { losses, unsettled, back }: Past,
): Figures | null {
  if (accounting === null || standing === "unconfirmed") return null;
  const missing = missingIn(accounting) - back;
  // Which side of the split those that are back fall on is not known, so the worse side keeps its count.
  const gone = Math.min(missing, missingIn(accounting) - (recovery?.recoverable ?? 0));
  const inNormalFlight = standing === "clear" || standing === "repaired" || standing === "wrong";
  return {
    total: Math.max(accounting.total, unsettled?.found.accounting?.total ?? 0),
    missing,
    recoverable: missing - gone,
    gone,
    delayed: inNormalFlight ? 0 : accounting.pending,
    misplaced: accounting.misplaced,
    duplicates: accounting.duplicates,
    undecided: Math.max(accounting.unknown, unsettled?.comparison.undecided ?? 0),
    recovered: losses[0]?.comparison.recovered ?? 0,
  };
}

const DESTINATIONS: Partial<Record<StageId, string>> = { mirror: "the second site", index: "the search index" };

/** A destination that the config leaves out is named after the chain's last stage. */
function wordsFor({ stages, unit }: Run, given: Impact = DEFAULT_IMPACT): Impact {
  const impact = unit && given.records === DEFAULT_IMPACT.records ? { ...given, records: "rows" } : given;
  const named = DESTINATIONS[stages.at(-1)?.id ?? "partition"];
  return named && impact.destination === DEFAULT_IMPACT.destination ? { ...impact, destination: named } : impact;
}

const ALONE = { checking: false, otherPeriods: [], incident: null };

export function briefingOf(period: Period, impact: Impact | undefined, now: Date): Briefing {
  const { run } = period;
  const words = wordsFor(run, impact);
  const past = pastOf(period);
  const { losses, unsettled, fault, back } = past;
  const standing = standingOf(run, past);
  const figures = figuresOf(run, standing, past);
  // Where the newest run no longer shows a loss, its cause and its deadline are those of the run that found it.
  const found = standing === "repaired" ? [losses[0]?.found] : [unsettled?.found, fault];
  const dated = standing === "unconfirmed" ? unsettled?.found : run;
  const until = dated?.recovery?.until ?? null;
  const onlyWrong = standing === "unconfirmed" && !unsettled && back === 0;
  // Parsing drops whatever the schema does not list.
  return briefingSchema.parse({
    ...ALONE,
    pipeline: run.pipeline,
    window: run.window,
    timezone: run.timezone,
    standing,
    headline: withFailover(onlyWrong ? unmendedHeadline(words) : headlineOf(standing, figures, words), run),
    asOf: run.finishedAt,
    figures,
    deadline: until === null ? null : { at: until, passed: Date.parse(until) <= now.getTime() },
    causes: causesOf(...found.flatMap((earlier) => earlier ?? []), run),
    risks: risksIn(run),
    affects: words.affects,
    unchecked: [...(unsettled ? [NOT_RECONFIRMED] : []), ...(fault ? [NOT_RECHECKED] : []), ...uncheckedIn(run)],
    stages: run.stages,
    recorded: false,
  } satisfies Briefing);
}

export function briefingOfUnfinished(run: RunSummary, impact: Impact | undefined): Briefing {
  const words = impact ?? DEFAULT_IMPACT;
  const standing = run.status === "running" ? "checking" : "not-checked";
  return {
    ...ALONE,
    pipeline: run.pipeline,
    window: run.window,
    timezone: run.timezone,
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
    recorded: run.recorded,
  };
}

/** Of two that stand alike, the one with more missing, and then the newer. */
export function byGravity(a: Briefing, b: Briefing): number {
  return (
    STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) ||
    (b.figures?.missing ?? 0) - (a.figures?.missing ?? 0) ||
    Date.parse(b.asOf ?? b.window.to) - Date.parse(a.asOf ?? a.window.to)
  );
}
