import { missingIn } from "@/lib/model/accounting";
import { type Briefing, briefingSchema, type Figures, type Standing, STANDINGS } from "@/lib/model/briefing";
import { DEFAULT_IMPACT, type Impact } from "@/lib/model/impact";
import type { Run } from "@/lib/model/run";
import type { RunSummary } from "@/lib/model/run-state";
import type { StageId } from "@/lib/model/stage";
import { headlineOf } from "./headline";
import { type Loss, lossesOf, type Period } from "./periods";
import { causesOf, hasFinding, uncheckedIn } from "./plain-findings";

const ONGOING = { yes: "ongoing", no: "stopped", unknown: "missing" } as const;
const NOT_RECONFIRMED = "Whether some of the records that were missing earlier are back.";

function standingOf(run: Run, losses: Loss[]): Standing {
  if (run.outcome === "rows-missing") return ONGOING[run.plan?.ongoing.answer ?? "unknown"];
  if (losses.some(({ repaired, comparison }) => !repaired && comparison.undecided > 0)) return "unconfirmed";
  if (run.outcome === "cannot-tell" || hasFinding(run, "kafka.before-retention")) return "cannot-tell";
  // A consumer that was rewound has them as pending again. Until it writes them, nothing is repaired.
  if (run.outcome === "delayed" || losses.some(({ repaired }) => !repaired)) return "delayed";
  if (run.outcome === "rows-wrong") return "wrong";
  if (run.stages.some(({ status }) => status === "failing")) return "at-risk";
  return losses.length > 0 ? "repaired" : "clear";
}

function figuresOf({ accounting, recovery }: Run, standing: Standing, [largest]: Loss[]): Figures | null {
  if (accounting === null || standing === "unconfirmed") return null;
  const missing = missingIn(accounting);
  const recoverable = recovery?.recoverable ?? 0;
  const inNormalFlight = standing === "clear" || standing === "repaired" || standing === "wrong";
  return {
    total: accounting.total,
    missing,
    recoverable,
    gone: missing - recoverable,
    delayed: inNormalFlight ? 0 : accounting.pending,
    misplaced: accounting.misplaced,
    duplicates: accounting.duplicates,
    undecided: accounting.unknown,
    recovered: largest?.comparison.recovered ?? 0,
  };
}

const DESTINATIONS: Partial<Record<StageId, string>> = { mirror: "the second site", index: "the search index" };

/** A destination that the config leaves out is named after the chain's last stage. */
function wordsFor({ stages }: Run, impact: Impact = DEFAULT_IMPACT): Impact {
  const named = DESTINATIONS[stages.at(-1)?.id ?? "partition"];
  return named && impact.destination === DEFAULT_IMPACT.destination ? { ...impact, destination: named } : impact;
}

const ALONE = { checking: false, otherPeriods: [], incident: null };

export function briefingOf(period: Period, impact: Impact | undefined, now: Date): Briefing {
  const { run } = period;
  const words = wordsFor(run, impact);
  const losses = lossesOf(period);
  const open = losses.find(({ repaired }) => !repaired);
  const standing = standingOf(run, losses);
  const figures = figuresOf(run, standing, losses);
  // Where the newest run no longer shows the loss, its cause and its deadline are those of the run that found it.
  const source = (standing === "repaired" ? losses[0] : standing === "unconfirmed" ? open : null)?.found ?? run;
  const until = standing === "repaired" ? null : (source.recovery?.until ?? null);
  // Parsing drops whatever the schema does not list.
  return briefingSchema.parse({
    ...ALONE,
    pipeline: run.pipeline,
    window: run.window,
    timezone: run.timezone,
    standing,
    headline: headlineOf(standing, figures, words),
    asOf: run.finishedAt,
    figures,
    deadline: until === null ? null : { at: until, passed: Date.parse(until) <= now.getTime() },
    causes: causesOf(source),
    affects: words.affects,
    unchecked: [...(open && open.comparison.undecided > 0 ? [NOT_RECONFIRMED] : []), ...uncheckedIn(run)],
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
