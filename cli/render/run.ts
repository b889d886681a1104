import { BUCKET_LABELS, BUCKETS, OUTCOME_LABELS, type Accounting, type Outcome } from "@/lib/model/accounting";
import type { Range } from "@/lib/model/offset-map";
import type { Recovery, Run } from "@/lib/model/run";
import { STAGE_LABELS, STATUS_LABELS, type Finding, type Stage, type Status } from "@/lib/model/stage";
import { formatCount, plural } from "@/lib/wording/count";
import { describeTopic } from "@/lib/wording/failover";
import { describeSpan } from "@/lib/wording/plan";
import { formatInstant, formatWindow } from "@/lib/wording/time";
import { failoverLines } from "./failover";
import { troubledJourneyLines } from "./journeys";
import { capped, joinBlocks, paragraph, restInJson, type Style, type Tone } from "./layout";
import { triageLines } from "./triage";

const MAX_RANGES = 20;

const STATUS_MARKS: Record<Status, { symbol: string; tone: Tone }> = {
  ok: { symbol: "✓", tone: "green" },
  warning: { symbol: "!", tone: "yellow" },
  failing: { symbol: "✗", tone: "red" },
  unknown: { symbol: "?", tone: "magenta" },
  skipped: { symbol: "-", tone: "dim" },
};

const OUTCOME_TONES: Record<Outcome, Tone> = {
  "rows-missing": "red",
  "cannot-tell": "magenta",
  delayed: "yellow",
  "rows-wrong": "yellow",
  "stage-failing": "yellow",
  "all-accounted-for": "green",
};

/** The run as a person reads it. All text from the run passes through `paragraph`, which makes it safe to print. */
export function renderRun(run: Run, style: Style, dataDir: string): string {
  const zone = run.timezone;
  const blocks = [
    paragraph(style, `${run.pipeline}, ${formatWindow(run.window, zone)} ${zone}`, 0, "dim"),
    [
      style.paint(OUTCOME_TONES[run.outcome], OUTCOME_LABELS[run.outcome].toUpperCase()),
      ...paragraph(style, run.verdict.headline, 0, "bold"),
      ...paragraph(style, run.verdict.detail),
    ],
    [...accountingLines(run.accounting, run.unit), ...paragraph(style, describeRecovery(run.recovery, zone, run.unit))],
    run.stages.flatMap((stage) => stageLines(style, stage)),
    run.failover ? failoverLines(style, run.failover, run.verdict.headline) : [],
    rangeLines(style, run.ranges),
    run.triage ? triageLines(style, run.triage) : [],
    run.journeys ? troubledJourneyLines(style, run.id, run.journeys) : [],
    paragraph(style, run.coverage.summary),
    planLines(style, run),
    paragraph(
      style,
      `Run ${run.id} is stored in ${dataDir}. For its queries and their rows, open it in the dashboard ` +
        "(rowtrace serve), or add --json.",
      0,
      "dim",
    ),
  ];
  return joinBlocks(blocks);
}

function planLines(style: Style, { id, plan, outcome }: Run): string[] {
  if (!plan) return [];
  const aim = outcome === "rows-missing" ? "To get the rows back" : "What to do";
  const title = plan.steps.length > 0 ? aim : "Before you replay anything";
  return [
    ...plan.warnings.flatMap(({ summary }) => paragraph(style, `Warning: ${summary}`, 0, "yellow")),
    ...paragraph(style, `${title}: rowtrace plan ${id}`, 0, "bold"),
  ];
}

function accountingLines(accounting: Accounting | null, unit = "record"): string[] {
  if (!accounting) return ["The records in this window could not be counted."];
  const { total, duplicates } = accounting;
  const width = formatCount(Math.max(total, duplicates)).length;
  const line = (count: number, label: string) => `  ${formatCount(count).padStart(width)}  ${label}`;
  return [
    plural(total, unit),
    ...BUCKETS.filter((bucket) => accounting[bucket] > 0).map((b) => line(accounting[b], BUCKET_LABELS[b])),
    ...(duplicates > 0 ? [line(duplicates, "duplicated, counted apart")] : []),
  ];
}

function describeRecovery(recovery: Recovery | null, zone: string, unit = "record"): string {
  if (!recovery) return "";
  const { recoverable, unrecoverable, until } = recovery;
  const deadline = until ? ` until about ${formatInstant(until, zone)} ${zone}` : "";
  return [
    recoverable > 0 ? `${plural(recoverable, unit)} can be recovered${deadline}.` : "",
    unrecoverable > 0 ? `${plural(unrecoverable, unit)} cannot be recovered from Kafka.` : "",
  ].join(" ");
}

function stageLines(style: Style, stage: Stage): string[] {
  const { symbol, tone } = STATUS_MARKS[stage.status];
  const label = `${symbol} ${STATUS_LABELS[stage.status].padEnd(8)} ${STAGE_LABELS[stage.id].name.padEnd(10)}`;
  const summary = [stage.headline, stage.note].filter(Boolean).join(" · ");
  const [first = "", ...rest] = paragraph(style, summary, label.length + 1);
  return [
    `${style.paint(tone, label)} ${first.trimStart()}`.trimEnd(),
    ...rest,
    ...stage.findings.flatMap((finding) => findingLines(style, finding)),
  ];
}

function findingLines(style: Style, finding: Finding): string[] {
  if (finding.effect === "info") return paragraph(style, finding.summary, 4, "dim");
  const tags = [finding.rule, finding.certainty, finding.when === "now" ? "as of now" : null].filter(Boolean);
  const evidence = finding.evidence.length > 0 ? `; evidence ${finding.evidence.join(", ")}` : "";
  return [
    ...paragraph(style, finding.summary, 4, "bold"),
    ...paragraph(style, finding.detail, 6),
    ...paragraph(style, finding.nextStep ? `Next: ${finding.nextStep}` : "", 6),
    ...paragraph(style, `(${tags.join(", ")}${evidence})`, 6, "dim"),
  ];
}

function rangeLines(style: Style, ranges: Range[]): string[] {
  if (ranges.length === 0) return [];
  // Losses first, so that the cap never hides them behind records that are only pending.
  const gravity = (range: Range) => ["deadLettered", "removed", "lost"].indexOf(range.bucket);
  const gravestFirst = ranges.toSorted((a, b) => gravity(b) - gravity(a));
  const linesOf = (range: Range): string[] =>
    paragraph(style, `${BUCKET_LABELS[range.bucket]}: ${describeTopic(range)} ${describeSpan(range)}`, 2);
  return ["Ranges that are not present", ...capped(gravestFirst, MAX_RANGES, linesOf, restInJson(style, 2))];
}
