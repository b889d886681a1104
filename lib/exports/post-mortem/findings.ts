import { distinct } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import { STAGE_LABELS } from "@/lib/model/stage";
import { plural } from "@/lib/wording/count";
import { describeGroup, describeUncopied, FAILOVER_COLUMNS, failoverRows } from "@/lib/wording/failover";
import { blocks, list, prose, text } from "../markdown";
import { findingsOf, runsOf, shortTable, type Chapter } from "./chapter";

const sentence = (words: string): string => (/[.?!]$/.test(words) ? words : `${words}.`);

function describe(finding: ReturnType<typeof findingsOf>[number]): string {
  const { stage, effect, certainty, when, summary, detail, evidence } = finding;
  const marks = [effect, certainty, when === "now" && "at the time of the run"].filter(Boolean).join(", ");
  const cited = evidence.length > 0 ? ` Evidence: ${text(evidence.join(", "))}.` : "";
  return `**${STAGE_LABELS[stage].name}** (${marks}): ${prose(sentence(summary))} ${prose(detail)}${cited}`;
}

function faultsOf(run: Run): string {
  const findings = findingsOf(run, "failing", "warning").map(describe);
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
    ...findingsOf(latest, "unknown").map(describe),
    ...latest.stages
      .filter(({ status }) => status === "skipped")
      .map(({ id }) => `**${STAGE_LABELS[id].name}** (skipped): ${STAGE_LABELS[id].question}`),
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
