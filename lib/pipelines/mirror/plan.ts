import { bucketOf, type Entry } from "@/lib/core/classification";
import { offsetsPhrase } from "@/lib/core/phrases";
import { lostRecords, MOST_PLAN_RECORDS, planRanges, unsentRecords } from "@/lib/core/presentation";
import {
  fileFor,
  needsOwnClient,
  ownClientSteps,
  SAVE_DETAIL,
  saveCommand,
  SEND_DETAIL,
  sendCommand,
  verifyCommand,
} from "@/lib/kafka/replay/commands";
import type { KafkaCluster } from "@/lib/model/connections";
import { isReplacing } from "@/lib/model/facts/table";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import type { Plan, PlanRange, PlanStep, PlanWarning } from "@/lib/model/plan";
import type { Stage } from "@/lib/model/stage";
import { plural } from "@/lib/wording/count";
import { credentialsNote, toolCommand } from "@/lib/wording/kafka-commands";
import type { MirrorCase } from "./classify/window";
import { holdUpOf } from "./delay";
import { groupsWhere, lacksPosition, needsApplying, overshoots } from "./failover";

const REMEDY_TITLES: Record<string, string> = {
  "mirror.no-copy": "Have the mirror copy the topic",
  "mirror.stopped": "Start the mirror again",
  "mirror.behind": "Let the mirror catch up",
  "mirror.dropped": "Stop the mirror from dropping records",
  "mirror.no-checkpoints": "Have the mirror carry the positions over",
  "mirror.would-skip": "Set the positions on the target back",
};

/** The source's topic, with its cluster's alias where that is not the pipeline's own. */
const sourceLogOf = ({ scope: { mirror }, crossing }: MirrorCase): Pick<PlanRange, "topic" | "cluster"> => ({
  topic: crossing.topic,
  ...(mirror?.direction === "in" && { cluster: mirror.sourceAlias }),
});

const targetOf = ({ scope }: MirrorCase): KafkaCluster => (scope.mirror?.direction === "out" ? scope.mirror : scope);

function remedySteps(stages: Stage[]): PlanStep[] {
  const findings = stages.flatMap((stage) => stage.findings).filter(({ effect }) => effect === "failing");
  return findings.flatMap(({ rule, summary, nextStep }): PlanStep[] => {
    const title = REMEDY_TITLES[rule];
    return title ? [{ kind: "stop-loss", title, detail: `${summary}. ${nextStep ?? ""}`, command: null }] : [];
  });
}

/** No row was looked up for a record that never crossed, so a later one of its key may have the place that it would take. */
const mayReplaceRows = ({ scope, facts: { table } }: MirrorCase): boolean =>
  scope.mirror?.direction === "in" && scope.destination === "table" && (!table.ok || isReplacing(table.value));

function copySteps(investigated: MirrorCase, all: Entry[]): Pick<Plan, "steps" | "files"> {
  if (all.length > 0 && mayReplaceRows(investigated)) {
    const title = `Check ${plural(all.length, "record")} of the mirror's source against newer rows first`;
    const detail = `The table may keep one row of each sorting key, so a late copy could replace a newer one. No command here includes ${offsetsPhrase(all)}.`;
    return { steps: [{ kind: "resend", title, detail, command: null }] };
  }
  const lost = all.filter((entry) => !needsOwnClient(entry));
  if (lost.length === 0) return { steps: ownClientSteps(all) };
  const file = fileFor(investigated, "uncopied", lost, sourceLogOf(investigated));
  const steps: PlanStep[] = [
    {
      kind: "save",
      title: `Save the ${plural(lost.length, "record")} from the mirror's source`,
      detail: `They go into \`${file.name}\`. ${SAVE_DETAIL}`,
      command: saveCommand(investigated),
    },
    {
      kind: "replay",
      title: "Send them to the mirror's target",
      detail: `${SEND_DETAIL}${credentialsNote(targetOf(investigated), "kcat", "write to the topic")}`,
      command: sendCommand(investigated, file),
    },
  ];
  return { steps: [...steps, ...ownClientSteps(all)], files: [file] };
}

function checkpointSteps(investigated: MirrorCase): PlanStep[] {
  const [target, topic] = [targetOf(investigated), valueOf(investigated.facts.mirrorTarget)?.topic ?? ""];
  const lines = groupsWhere(investigated, needsApplying).flatMap(({ group, partitions }) =>
    partitions.map(({ partition, resumeOffset }) => {
      const where = ["--group", group, "--topic", `${topic}:${partition}`, "--to-offset", resumeOffset ?? ""];
      return toolCommand(target, "kafka-consumer-groups.sh", "--reset-offsets", "--execute", ...where);
    }),
  );
  if (lines.length === 0) return [];
  const detail =
    "These are the checkpoints as of this run, to apply before the consumers start on the target. With `sync.group.offsets.enabled=true` MirrorMaker keeps doing it for you." +
    credentialsNote(target, "tool", "read the topic and these groups");
  return [
    { kind: "mend", title: "Set the offsets on the target from the checkpoints", detail, command: lines.join("\n") },
  ];
}

const WHILE_HELD_UP: PlanWarning = {
  kind: "duplicates",
  summary: "Do not copy the waiting records by hand",
  detail: "The mirror sends them itself once it runs, and the target would then have them twice.",
};

const WHEN_COPYING: PlanWarning[] = [
  {
    kind: "duplicates",
    summary: "Do not send them to the mirror's source again",
    detail: "The source has them, and all of its consumers would get them a second time.",
  },
  {
    kind: "other",
    summary: "They arrive out of order, with new timestamps",
    detail:
      "An old record may so replace a newer one with the same key. A later run knows them by their content, unless another record has the same: make sure that nobody has sent them already.",
  },
];

function ongoingOf(investigated: MirrorCase): Omit<Plan["ongoing"], "evidence"> {
  if (holdUpOf(investigated)) return { answer: "yes", detail: "Records are still held up at the mirror." };
  const positionless = groupsWhere(investigated, (row) => lacksPosition(row) || overshoots(row) || needsApplying(row));
  if (positionless.length > 0 && !investigated.recovery) {
    return { answer: "yes", detail: "The consumers' positions on the target are not ready for a failover." };
  }
  return { answer: "unknown", detail: "Only the window was checked for this. Run again on one that ends now." };
}

/** What the mirror needs, and `unsent` records from upstream, without the closing check. Null where that is nothing. */
function crossingPlan(investigated: MirrorCase, stages: Stage[], unsent: number): Plan | null {
  const { crossing, facts } = investigated;
  const lost = crossing.entries.filter(({ decision }) => bucketOf(decision) === "lost");
  const { steps: copying, files } = copySteps(investigated, lost);
  const steps = [...remedySteps(stages), ...copying, ...checkpointSteps(investigated)];
  if (unsent > 0) {
    const title = `Send ${plural(unsent, "record")} again from upstream`;
    steps.push({ kind: "resend", title, detail: "Neither cluster has them.", command: null });
  }
  if (steps.length === 0) return null;
  const records = [...lostRecords(lost, "topic"), ...(unsent > 0 ? unsentRecords(facts) : [])];
  const evidence = evidenceOf(facts.mirrorWatch, facts.mirrorTarget, facts.checkpoints);
  return {
    ongoing: { ...ongoingOf(investigated), evidence },
    ranges: planRanges(crossing.ruled, facts, sourceLogOf(investigated)),
    records,
    recordsComplete: records.length === lost.length + unsent,
    suspects: [],
    steps,
    files,
    warnings: [...(holdUpOf(investigated) ? [WHILE_HELD_UP] : []), ...(lost.length > 0 ? WHEN_COPYING : [])],
  };
}

/** The mirror's part comes first, and the whole ends with one check. */
function merged(investigated: MirrorCase, first: Plan, second: Plan | null): Plan {
  const plans = second ? [first, second] : [first];
  const steps = plans.flatMap((plan) => plan.steps);
  const { command, note } = verifyCommand(investigated);
  const detail = `The run should show nothing missing, and the Mirror stage clear.${note}`;
  const check: PlanStep = { kind: "verify", title: "Check the same window again", detail, command };
  const records = plans.flatMap((plan) => plan.records);
  return {
    // The mirror's part never answers no.
    ongoing: plans.find(({ ongoing }) => ongoing.answer === "yes")?.ongoing ?? first.ongoing,
    ranges: plans.flatMap((plan) => plan.ranges),
    records: records.slice(0, MOST_PLAN_RECORDS),
    recordsComplete: records.length <= MOST_PLAN_RECORDS && plans.every((plan) => plan.recordsComplete),
    suspects: plans.flatMap((plan) => plan.suspects),
    steps: steps.some(({ kind }) => kind === "verify") ? steps : [...steps, check],
    files: plans.flatMap((plan) => plan.files ?? []),
    ...(plans.some((plan) => plan.mayMissReplay) && { mayMissReplay: true }),
    warnings: plans.flatMap((plan) => plan.warnings),
  };
}

/** For a pipeline that ends at the mirror's target. */
export function mirrorPlanOf(investigated: MirrorCase, stages: Stage[]): Plan | null {
  const crossing = crossingPlan(investigated, stages, investigated.accounting?.neverProduced ?? 0);
  return crossing && merged(investigated, crossing, null);
}

/** Adds what the mirror needs to the plan of a pipeline that reads the copy. */
export function withUncrossed(plan: Plan | null, investigated: MirrorCase, stages: Stage[]): Plan | null {
  // Old messages would overwrite an index's newer documents.
  const { mirror, index } = investigated.scope;
  const crossing = mirror?.direction === "in" && !index ? crossingPlan(investigated, stages, 0) : null;
  return crossing ? merged(investigated, crossing, plan) : plan;
}
