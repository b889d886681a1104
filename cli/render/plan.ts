import { BUCKET_LABELS } from "@/lib/model/accounting";
import type { Plan, PlanRange, PlanStep } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { plural } from "@/lib/wording/count";
import { describeTopic } from "@/lib/wording/failover";
import { describeSpan, ONGOING_LABELS, recoverableShares, REPLAY_SOURCE_LABELS } from "@/lib/wording/plan";
import { formatWindow } from "@/lib/wording/time";
import { capped, joinBlocks, paragraph, restIn, spellOutControls, type Lines, type Style, type Tone } from "./layout";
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
  return joinBlocks(style, [
    paragraph(`Recovery plan for ${run.pipeline}, ${formatWindow(run.window, zone)} ${zone}`, 0, "dim"),
    [paragraph(`Is it still happening? ${ONGOING_LABELS[answer]}.`, 0, ONGOING_TONES[answer]), paragraph(detail, 2)],
    section("What can be recovered", shares.length > 0 ? shares : ["There is nothing to replay."], ""),
    section("Ranges", plan.ranges.map(describeRange), "--csv ranges"),
    section("Suspects (inferred from the column types)", plan.suspects.map(describeSuspect), "--json"),
    ...plan.warnings.map((warning) => [
      paragraph(`Warning: ${warning.summary}`, 0, "yellow"),
      paragraph(warning.detail, 2),
    ]),
    ...plan.steps.flatMap((step, index) => stepBlocks(step, index + 1)),
    plan.steps.length > 0 && paragraph("Rowtrace runs none of this. Read each command before you do.", 0, "dim"),
  ]);
}

function section(title: string, items: string[], flagForAll: string): Lines {
  if (items.length === 0) return [];
  return [paragraph(title, 0, "bold"), capped(items, MAX_LISTED, (item) => paragraph(item, 2), restIn(flagForAll, 2))];
}

function describeRange(range: PlanRange): string {
  const from = `${plural(range.records, range.source === "database" ? "row" : "record")} from ${REPLAY_SOURCE_LABELS[range.source]}`;
  return `${BUCKET_LABELS[range.bucket]}: ${describeTopic(range)} ${describeSpan(range)}, ${from}`;
}

function stepBlocks({ title, detail, command }: PlanStep, number: number): Lines[] {
  const words = [paragraph(`${number}. ${title}`, 0, "bold"), paragraph(detail, 3)];
  if (command === null) return [words];
  // Not indented, wrapped or coloured: the end of a here-document must start its line.
  const lines = command.replace(/\n$/, "");
  return [words, ({ isTerminal }) => (isTerminal ? spellOutControls(lines) : lines)];
}
