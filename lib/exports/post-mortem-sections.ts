import { BUCKET_LABELS, BUCKETS, missingIn, type Accounting } from "@/lib/model/accounting";
import type { Evidence } from "@/lib/model/evidence";
import { distinct } from "@/lib/model/grouping";
import type { Comparison, ConfigChanges } from "@/lib/model/incident";
import type { Run } from "@/lib/model/run";
import { labelOf, type Finding, type StageId } from "@/lib/model/stage";
import { cut, formatCount, plural } from "@/lib/wording/count";
import { describeGroup, describeTopic, describeUncopied, FAILOVER_COLUMNS, failoverRows } from "@/lib/wording/failover";
import { ONGOING_LABELS, recoverableShares, REPLAY_SOURCE_LABELS } from "@/lib/wording/plan";
import { blocks, fenced, list, prose, table, text } from "./markdown";

/** One period of one pipeline. */
export interface Chapter {
  latest: Run;
  /** The same before any repair. */
  baseline: Run | null;
  comparison: Comparison | null;
}

/** The earlier run is told too where it found something, since after a repair only it shows what went wrong. */
function runsOf({ latest, baseline }: Chapter): Run[] {
  return baseline && baseline.outcome !== "all-accounted-for" ? [baseline, latest] : [latest];
}

function worstOf({ latest, baseline }: Chapter): Run {
  return baseline && missingIn(baseline.accounting) > missingIn(latest.accounting) ? baseline : latest;
}

export function findingsOf(
  { stages }: Run,
  ...effects: Finding["effect"][]
): (Finding & { stage: StageId; name?: string })[] {
  return effects.flatMap((effect) =>
    stages.flatMap(({ id, name, findings }) =>
      findings.filter((finding) => finding.effect === effect).map((finding) => ({ ...finding, stage: id, name })),
    ),
  );
}

const MOST_ROWS = 50;

function shortTable(headings: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const rest = rows.length > MOST_ROWS ? `\n\nThe run lists ${formatCount(rows.length - MOST_ROWS)} more.` : "";
  return table(headings, rows.slice(0, MOST_ROWS)) + rest;
}

const LABELS: Record<keyof Accounting, string> = {
  ...BUCKET_LABELS,
  total: "total",
  duplicates: "duplicate rows",
  altered: "altered rows",
};

function countsTable(columns: [heading: string, counts: Accounting | null][]): string {
  const rows = (["total", ...BUCKETS, "duplicates", "altered"] as const)
    .filter((key) => key === "total" || columns.some(([, counts]) => counts?.[key]))
    .map((key) => [
      LABELS[key],
      ...columns.map(([, counts]) => (counts ? formatCount(counts[key] ?? 0) : "not known")),
    ]);
  return table(["Records", ...columns.map(([heading]) => heading)], rows);
}

export function impactOf(chapter: Chapter): string {
  const worst = worstOf(chapter);
  const { latest } = chapter;
  const { plan } = latest;
  const ranges = worst.ranges.map(({ partition, firstOffset, lastOffset, bucket, ...place }) => [
    describeTopic(place),
    String(partition),
    `${firstOffset} to ${lastOffset}`,
    BUCKET_LABELS[bucket],
  ]);
  return blocks(
    worst !== latest && `At its worst, in run ${text(worst.id)}: ${prose(worst.verdict.headline)}`,
    countsTable([["Count", worst.accounting]]),
    shortTable(["Topic", "Partition", "Offsets", "Outcome"], ranges),
    plan &&
      list([
        `Still happening? ${ONGOING_LABELS[plan.ongoing.answer]}. ${prose(plan.ongoing.detail)}`,
        ...recoverableShares(plan, latest).map(
          ({ source, records, deadline }) =>
            `${plural(records, "record")} to get back from ${REPLAY_SOURCE_LABELS[source]}. ${text(deadline)}`,
        ),
      ]),
  );
}

function configOf(config: ConfigChanges | null): string {
  if (config === null) return "The connector's config could not be compared, because a run did not read it.";
  const rows = config.changes.map(({ key, before, after }) => [key, before ?? "(not set)", after ?? "(not set)"]);
  return blocks(
    rows.length > 0
      ? table(["Connector setting", "Before", "After"], rows)
      : "No connector setting was seen to change.",
    config.hiddenKeys > 0 && `A change in ${plural(config.hiddenKeys, "hidden setting")} would not be seen.`,
  );
}

export function beforeAndAfterOf({ comparison }: { comparison: Comparison | null }): string {
  if (comparison === null) return "There is no earlier run of this window to compare with.";
  const { summary, before, after, config } = comparison;
  return blocks(
    text(summary),
    countsTable([
      [`Before (run ${before.id})`, before.accounting],
      [`After (run ${after.id})`, after.accounting],
    ]),
    configOf(config),
  );
}

const sentence = (words: string): string => (/[.?!]$/.test(words) ? words : `${words}.`);

function describeFinding(finding: ReturnType<typeof findingsOf>[number]): string {
  const { stage, name, effect, certainty, when, summary, detail, evidence } = finding;
  const marks = [effect, certainty, when === "now" && "at the time of the run"].filter(Boolean).join(", ");
  const cited = evidence.length > 0 ? ` Evidence: ${text(evidence.join(", "))}.` : "";
  return `**${text(labelOf({ id: stage, name }).name)}** (${marks}): ${prose(sentence(summary))} ${prose(detail)}${cited}`;
}

function faultsOf(run: Run): string {
  const findings = findingsOf(run, "failing", "warning").map(describeFinding);
  const letters = (run.triage?.causes ?? []).map(
    ({ records, cause }) => `**Dead letters** (${plural(records, "record")}): ${text(cause)}`,
  );
  if (findings.length + letters.length > 0) return list([...findings, ...letters]);
  return run.outcome === "all-accounted-for" ? "No fault was found." : "No cause was established.";
}

export function causeOf(chapter: Chapter): string {
  const runs = runsOf(chapter);
  if (runs.length === 1) return faultsOf(chapter.latest);
  return blocks(
    ...runs.flatMap((run) => [
      `In the ${run === chapter.latest ? "latest" : "earlier"} run, ${text(run.id)}:`,
      faultsOf(run),
    ]),
  );
}

export function uncheckedOf({ latest, comparison }: Chapter): string {
  const undecided = comparison?.undecided ?? 0;
  const unknown = latest.accounting?.unknown ?? 0;
  const items = [
    ...(unknown > 0 ? [`The evidence does not decide what became of ${plural(unknown, "record")}.`] : []),
    ...(undecided > 0
      ? [`${plural(undecided, "record")} that the earlier run found missing could not be decided.`]
      : []),
    ...findingsOf(latest, "unknown").map(describeFinding),
    ...latest.stages
      .filter(({ status }) => status === "skipped")
      .map(({ id }) => `**${labelOf({ id }).name}** (skipped): ${labelOf({ id }).question}`),
  ];
  return blocks(
    items.length > 0 ? list(items) : "Every stage was checked.",
    `How the records were checked: ${prose(latest.coverage.summary)}`,
  );
}

/** The steps come from the latest run alone: an earlier run's replay, done twice, would write its rows twice. */
export function followUpsOf(chapter: Chapter): string {
  const { latest } = chapter;
  const faults = runsOf(chapter).flatMap((run) => findingsOf(run, "failing"));
  const tasks = distinct([
    ...findingsOf(latest, "failing", "unknown", "warning").flatMap(({ nextStep }) => nextStep ?? []),
    ...(latest.plan?.steps ?? []).map(({ title }) => `Recovery plan: ${sentence(title)}`),
    ...faults.map(({ summary }) => `Keep this from happening again: ${sentence(summary)}`),
  ]);
  const warnings = (latest.plan?.warnings ?? []).map(({ summary, detail }) => prose(`${sentence(summary)} ${detail}`));
  return blocks(
    tasks.length > 0 ? list(tasks.map((task) => `[ ] ${prose(task)}`)) : "The runs suggest none.",
    warnings.length > 0 && blocks("Before any replay:", list(warnings)),
  );
}

export function failoverOf({ latest: { failover } }: Chapter): string {
  if (!failover) return "This pipeline has no mirror to fail over to.";
  return blocks(
    text(`${failover.headline} ${describeUncopied(failover)}`),
    ...failover.groups.flatMap((group) => [
      `**Group** ${text(group.group)}: ${prose(describeGroup(group))}`,
      shortTable([...FAILOVER_COLUMNS], failoverRows(failover, group)),
    ]),
  );
}

/** A look-up lists thousands of ids. */
const MOST_CHARACTERS = 4000;

/** The calls that the findings cite. With none, the first of each stage. */
function citedIn(run: Run): Evidence[] {
  const cited = findingsOf(run, "failing", "warning", "unknown").flatMap(({ evidence }) => evidence);
  const ids = new Set(cited.length > 0 ? cited : run.stages.flatMap(({ evidence }) => evidence.slice(0, 1)));
  return run.evidence.filter(({ id }) => ids.has(id));
}

function describeCall(call: Evidence): string {
  const answer = call.error === null ? plural(call.rowCount, "row") : `failed: ${text(cut(call.error, 300))}`;
  const left = call.text.length - MOST_CHARACTERS;
  return blocks(
    `Evidence ${text(call.id)}: ${text(call.title)} (${answer})`,
    fenced(cut(call.text, MOST_CHARACTERS), call.source === "clickhouse" ? "sql" : "sh"),
    left > 0 && `Cut short by ${formatCount(left)} characters, so it will not run. Copy it from the run's page.`,
  );
}

export function queriesOf(chapter: Chapter): string {
  return blocks(
    ...runsOf(chapter).flatMap((run) => {
      const cited = citedIn(run);
      const share = `${formatCount(cited.length)} of the ${plural(run.evidence.length, "call")}`;
      return [`These are ${share} that run ${text(run.id)} recorded.`, ...cited.map(describeCall)];
    }),
  );
}
