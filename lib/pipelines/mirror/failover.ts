import { recordsIn } from "@/lib/core/segments";
import type { Failover, FailoverGroup, FailoverPartition } from "@/lib/model/failover";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { agree, plural } from "@/lib/wording/count";
import { describeRecords, totalOf } from "@/lib/wording/failover";
import type { MirrorCase } from "./classify/window";
import { holdUpOf } from "./delay";

type Test = (row: FailoverPartition) => boolean;

/** With no record on the target to redo or to skip, a missing position does no harm. */
export const lacksPosition: Test = ({ resume, reread, skipped }) =>
  resume === "reset" && (reread !== 0 || skipped !== 0);
export const overshoots: Test = ({ resume, skipped }) => resume !== "reset" && (skipped ?? 0) > 0;
export const needsApplying: Test = ({ resume }) => resume === "checkpoint";
export const isUndecided: Test = ({ resume, reread }) => resume !== "reset" && reread === null;

/** The groups with such partitions, and only those partitions. */
export function groupsWhere({ crossing }: MirrorCase, test: Test): FailoverGroup[] {
  return crossing.groups
    .map(({ group, partitions }) => ({ group, partitions: partitions.filter(test) }))
    .filter(({ partitions }) => partitions.length > 0);
}

export const rowsOf = (groups: FailoverGroup[]): FailoverPartition[] => groups.flatMap(({ partitions }) => partitions);

/** Where the pipeline's consumer already reads the copy, only groups that the config names could fail over. */
export const asksFailover = ({ scope: { mirror } }: MirrorCase): boolean =>
  mirror !== undefined && (mirror.direction === "out" || mirror.groups !== null);

const groupCount = (groups: FailoverGroup[]): string => plural(groups.length, "consumer group");
const recordsAre = (count: number): string => `${plural(count, "record")} ${agree(count, "is", "are")}`;

function whyUnsafe(investigated: MirrorCase): string | null {
  const lost = recordsIn(investigated.crossing.ruled.filter(({ bucket }) => bucket === "lost"));
  if (lost > 0) return `${recordsAre(lost)} missing from the target`;
  const holed = groupsWhere(investigated, ({ missing }) => missing > 0);
  if (holed.length > 0) return `the target lacks records that ${groupCount(holed)} would still need`;
  const holdUp = holdUpOf(investigated);
  if (holdUp) {
    const waiting = describeRecords(totalOf(holdUp.backlogs, "records"));
    const state = {
      "no-copy": "the topic is not being copied",
      stopped: "the mirror has stopped",
      behind: "the mirror is behind",
    };
    return `${state[holdUp.kind]}, and the target lacks ${waiting}`;
  }
  const positionless = groupsWhere(investigated, lacksPosition);
  if (positionless.length > 0) {
    const harms = Object.entries({ redo: "reread", skip: "skipped" } as const).flatMap(([verb, key]) => {
      const total = totalOf(rowsOf(positionless), key);
      return total?.count ? [`${verb} ${describeRecords(total)}`] : [];
    });
    const cost = harms.length > 0 ? `, and ${harms.length > 1 ? "would" : "could"} ${harms.join(" or ")}` : "";
    return `${groupCount(positionless)} ${agree(positionless.length, "has", "have")} no position on the target${cost}`;
  }
  const ahead = groupsWhere(investigated, overshoots);
  return ahead.length > 0
    ? `${groupCount(ahead)} would skip ${describeRecords(totalOf(rowsOf(ahead), "skipped"))}`
    : null;
}

function whyUnknown({ crossing, facts }: MirrorCase): string | null {
  if (!facts.mirrorSource.ok) return "the source could not be read";
  if (!facts.mirrorTarget.ok) return "the target could not be read";
  const undecided = crossing.ruled.some(({ bucket }) => bucket === "unknown");
  if (undecided || crossing.incomplete || crossing.backlogs.some(({ records }) => records === null)) {
    return "not every record could be compared";
  }
  if (rowsOf(crossing.groups).length === 0) return "no consumer group was checked";
  const unplaced = crossing.groups.some(({ partitions }) => partitions.length === 0 || partitions.some(isUndecided));
  return unplaced ? "not every consumer group could be checked" : null;
}

function answerOf(investigated: MirrorCase): Pick<Failover, "answer" | "headline"> {
  const unsafe = whyUnsafe(investigated);
  if (unsafe) return { answer: "unsafe", headline: `Failover is not safe: ${unsafe}.` };
  const unknown = whyUnknown(investigated);
  if (unknown)
    return { answer: "unknown", headline: `Rowtrace cannot tell whether failover is safe, because ${unknown}.` };
  const { groups, backlogs } = investigated.crossing;
  const reread = describeRecords(totalOf(rowsOf(groups), "reread"));
  const inFlight = sumOf(backlogs, ({ records }) => records ?? 0);
  const rest = inFlight > 0 ? `, with ${plural(inFlight, "record")} still in flight` : "";
  const cost = `${groupCount(groups)} would reread ${reread} and skip none${rest}`;
  return groupsWhere(investigated, needsApplying).length > 0
    ? { answer: "manual", headline: `Failover is safe only once offsets are set from the checkpoints: then ${cost}.` }
    : { answer: "safe", headline: `Failover is safe: ${cost}.` };
}

export function failoverOf(investigated: MirrorCase): Failover | undefined {
  const { crossing, facts } = investigated;
  if (!asksFailover(investigated)) return undefined;
  return {
    ...answerOf(investigated),
    topic: valueOf(facts.mirrorTarget)?.topic ?? null,
    uncopied: crossing.backlogs.map(({ partition, records, exact }) => ({ partition, records, exact })),
    groups: crossing.groups,
  };
}
