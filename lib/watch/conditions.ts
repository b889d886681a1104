import { causesOf } from "@/lib/incidents/plain-findings";
import type { Condition, ConditionChange } from "@/lib/model/alert";
import type { Run } from "@/lib/model/run";
import type { Finding, StageId } from "@/lib/model/stage";
import { agree, listed, plural } from "@/lib/wording/count";

const conditionOf = (stage: StageId): Condition => (stage === "kafka" || stage === "mirror" ? stage : "consumer");

// A group that stands still is a pause until it has lasted, and `undecidedAfter` says how long that is.
const speaksOfNow = ({ when, rule }: Finding): boolean => when === "now" && rule !== "offsets.stalled";

/** Whether each part of the pipeline is failing as of this run. A part that could not be read is left out. */
export function failingParts(run: Run): ConditionChange[] {
  return (["kafka", "mirror", "consumer"] as const).flatMap((condition): ConditionChange[] => {
    const stages = run.stages
      .filter(({ id }) => conditionOf(id) === condition)
      .map((stage) => ({ ...stage, findings: stage.findings.filter(speaksOfNow) }));
    const effects = stages.flatMap(({ findings }) => findings.map(({ effect }) => effect));
    if (effects.includes("failing")) {
      const summary = causesOf({ ...run, stages }).map(({ text }) => text);
      return [{ condition, holds: true, summary: summary.join(" ") }];
    }
    return effects.includes("unknown")
      ? []
      : [{ condition, holds: false, summary: "The latest check found it working." }];
  });
}

export const wrongRowsIn = (run: Run | null): number =>
  (run?.accounting?.misplaced ?? 0) + (run?.accounting?.duplicates ?? 0);

/** `told` is how many wrong rows were reported of the window before, or null for a new window. */
export function wrongRows(run: Run, told: number | null): ConditionChange[] {
  const { misplaced = 0, duplicates = 0, present = 0 } = run.accounting ?? {};
  if (wrongRowsIn(run) > (told ?? 0)) {
    const faults = [
      duplicates > 0 && plural(duplicates, "duplicate row"),
      misplaced > 0 && `${plural(misplaced, "row")} that ${agree(misplaced, "is", "are")} under the wrong day or time`,
    ];
    const summary = `A check found ${listed(faults.filter((fault) => fault !== false))}.`;
    return [{ condition: "wrong", holds: true, summary }];
  }
  const summary = "New rows are stored rightly again. Those from before stay as they are until someone mends them.";
  return told === null && present > 0 && run.outcome !== "cannot-tell"
    ? [{ condition: "wrong", holds: false, summary }]
    : [];
}
