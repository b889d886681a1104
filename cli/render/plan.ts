import { BUCKET_LABELS } from "@/lib/model/accounting";
import type { Plan, PlanRange, PlanStep } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { plural } from "@/lib/wording/count";
import { describeTopic } from "@/lib/wording/failover";
import { describeSpan, ONGOING_LABELS, recoverableShares, REPLAY_SOURCE_LABELS } from "@/lib/wording/plan";
import { formatWindow } from "@/lib/wording/time";
import { capped, joinBlocks, paragraph, spellOutControls, type Style, type Tone } from "./layout";
import { describeSuspect } from "./triage";

const MAX_LISTED = 20;
const ONGOING_TONES: Record<Plan["ongoing"]["answer"], Tone> = { yes: "red", no: "green", unknown: "magenta" };

export function renderPlan(run: Run, plan: Plan, style: Style): string {
  const zone = run.timezone;
  const { answer, detail } = plan.ongoing;
  const shares = recoverableShares(plan, run).map(
    ({ source, records, deadline }) =>
      `${plural(records, run.unit ?? "record")} from ${REPLAY_SOURCE_LABELS[source]}. ${deadline}`,
  );
  return joinBlocks([
    paragraph(style, `Recovery plan for ${run.pipeline}, ${formatWindow(run.window, zone)} ${zone}`, 0, "dim"),
    [
      ...paragraph(style, `Is it still happening? ${ONGOING_LABELS[answer]}.`, 0, ONGOING_TONES[answer]),
      ...paragraph(style, detail, 2),
    ],
    section(style, "What can be recovered", shares.length > 0 ? shares : ["There is nothing to replay."], ""),
    section(style, "Ranges", plan.ranges.map(describeRange), "--csv ranges"),
    section(style, "Suspects (inferred from the column types)", plan.suspects.map(describeSuspect), "--json"),
    ...plan.warnings.map((warning) => [
      ...paragraph(style, `Warning: ${warning.summary}`, 0, "yellow"),
      ...paragraph(style, warning.detail, 2),
    ]),
    ...plan.steps.flatMap((step, index) => stepBlocks(style, step, index + 1)),
    paragraph(
      style,
      plan.steps.length > 0 ? "Rowtrace runs none of this. Read each command before you do." : "",
      0,
      "dim",
    ),
  ]);
}

function section(style: Style, title: string, items: string[], flagForAll: string): string[] {
  if (items.length === 0) return [];
  const indented = (text: string): string[] => paragraph(style, text, 2);
  const rest = (count: string): string[] => indented(`and ${count} more; see ${flagForAll}`);
  return [...paragraph(style, title, 0, "bold"), ...capped(items, MAX_LISTED, indented, rest)];
}

function describeRange(range: PlanRange): string {
  const from = `${plural(range.records, range.source === "database" ? "row" : "record")} from ${REPLAY_SOURCE_LABELS[range.source]}`;
  return `${BUCKET_LABELS[range.bucket]}: ${describeTopic(range)} ${describeSpan(range)}, ${from}`;
}

function stepBlocks(style: Style, { title, detail, command }: PlanStep, number: number): string[][] {
  const words = [...paragraph(style, `${number}. ${title}`, 0, "bold"), ...paragraph(style, detail, 3)];
  if (command === null) return [words];
  // Not indented, wrapped or coloured: the end of a here-document must start its line.
  const lines = command.replace(/\n$/, "");
  return [words, [style.isTerminal ? spellOutControls(lines) : lines]];
}
