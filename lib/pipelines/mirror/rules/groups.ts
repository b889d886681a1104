import { code, partitionsPhrase } from "@/lib/core/phrases";
import { couldNotRead, type Draft } from "@/lib/core/stage";
import type { FailoverGroup } from "@/lib/model/failover";
import { sumOf } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { sizeOf } from "@/lib/model/span";
import { agree, listed, plural } from "@/lib/wording/count";
import { describeRecords, totalOf } from "@/lib/wording/failover";
import type { MirrorCase, MirrorRule } from "../classify/window";
import { asksFailover, groupsWhere, isUndecided, lacksPosition, needsApplying, overshoots, rowsOf } from "../failover";

const EXCLUDED_BY_DEFAULT = /^(connect-|console-consumer-|__)/;

const namesOf = (groups: FailoverGroup[]): string =>
  listed(
    groups.map(({ group }) => code(group)),
    3,
  );
const sum = (groups: FailoverGroup[], key: "reread" | "skipped"): string =>
  describeRecords(totalOf(rowsOf(groups), key));
const positions = ({ facts }: MirrorCase): string[] =>
  evidenceOf(facts.checkpoints, facts.mirrorGroups, facts.mirrorTarget, facts.mirrorRecords);

/** The three things to look at: the data, the checkpoints and the group. */
function describeTarget({ facts }: MirrorCase, groups: FailoverGroup[]): string {
  const [target, checkpoints] = [valueOf(facts.mirrorTarget), valueOf(facts.checkpoints)];
  if (!target || !checkpoints) return "";
  const copied = sumOf(target.bounds.partitions, (own) => sizeOf({ start: own.logStart, end: own.highWatermark }));
  const names = new Set(groups.map(({ group }) => group));
  const theirs = checkpoints.entries.filter(({ group }) => names.has(group)).length;
  const held =
    checkpoints.end === 0n
      ? "is empty, with 0 records"
      : `has had ${plural(Number(checkpoints.end), "record")}, ${theirs === 0 ? "none" : theirs} for ${agree(names.size, "this group", "these groups")} and topic`;
  const present = (valueOf(facts.mirrorGroups) ?? []).some(
    ({ name, onTarget }) => names.has(name) && valueOf(onTarget)?.size,
  );
  const where = partitionsPhrase(rowsOf(groups));
  const state = present ? `without a usable offset there in ${where}` : "absent on the target";
  return `On the target, ${code(target.topic)} has ${plural(copied, "record")}. ${code(checkpoints.topic)} ${checkpoints.exists ? held : "does not exist"}. ${namesOf(groups)} ${agree(names.size, "is", "are")} ${state}.`;
}

/** The likeliest first. */
function causesOf({ facts, scope }: MirrorCase, groups: FailoverGroup[]): string[] {
  const [checkpoints, syncs] = [valueOf(facts.checkpoints), valueOf(facts.offsetSyncs)];
  const excluded = groups.filter(({ group }) => EXCLUDED_BY_DEFAULT.test(group));
  const isFor = (entry: { group: string; partition: number }): boolean =>
    groups.some(
      ({ group, partitions }) => group === entry.group && partitions.some((row) => row.partition === entry.partition),
    );
  const canSeeSyncs = syncs?.complete && (syncs.exists || scope.mirror?.targetAlias !== null);
  const causes = [
    excluded.length > 0 &&
      `the default \`groups.exclude\` leaves out \`connect-.*\`, \`console-consumer-.*\` and \`__.*\`, and so ${namesOf(excluded)}, even where \`groups\` lists ${agree(excluded.length, "it", "them")}`,
    checkpoints?.entries.some(isFor) &&
      "the checkpoints point outside the target's log, as after its retention has passed them",
    checkpoints?.exists === false &&
      "the MirrorCheckpointConnector has never run for this flow, or `sourceAlias` is not its alias",
    canSeeSyncs &&
      syncs.entries.length === 0 &&
      "no offset sync was found for the topic, as with `emit.offset-syncs.enabled=false` or connectors that disagree on aliases or on `offset-syncs.topic.location`",
    "the group does not match `groups`, or matches `groups.exclude`",
    "`emit.checkpoints.enabled` is false, or the MirrorCheckpointConnector is not running",
    "the group has not been noticed yet, which takes up to `refresh.groups.interval.seconds`, by default 10 minutes",
    "its offsets are older than every offset sync that the mirror still has",
  ];
  return causes.filter((cause) => typeof cause === "string");
}

const noCheckpoints: MirrorRule = {
  id: "mirror.no-checkpoints",
  meaning:
    "A group has neither an offset on the target nor a usable checkpoint. It gives the sizes of the copy and of the checkpoint topic, the group's state, and what `earliest` would redo and `latest` would skip. It cannot read MirrorMaker's config, so it lists the likely causes.",
  cause:
    "The second site has the records, but not how far each application has got. After a switch they would repeat or miss work.",
  check: (investigated) => {
    const groups = groupsWhere(investigated, lacksPosition);
    if (groups.length === 0 || valueOf(investigated.facts.mirrorTarget)?.exists !== true) return null;
    const lift = groups.some(({ group }) => EXCLUDED_BY_DEFAULT.test(group))
      ? "Set `groups.exclude` to a list that lets the group through, such as `console-consumer-.*,__.*`. "
      : "";
    return {
      effect: "failing",
      when: "now",
      label: "No checkpoints",
      summary: `The data crosses, but the position of ${namesOf(groups)} does not`,
      detail: `${describeTarget(investigated, groups)} After a failover \`auto.offset.reset\` decides: \`earliest\` would redo ${sum(groups, "reread")}, and \`latest\` would skip ${sum(groups, "skipped")}. Likely causes: ${causesOf(investigated, groups).join("; ")}.`,
      nextStep: `${lift}Check the flow's \`groups\`, \`emit.checkpoints.enabled\` and \`sync.group.offsets.enabled\`, and the checkpoint connector's log. Do not fail over until a run shows the positions on the target.`,
      evidence: [...positions(investigated), ...investigated.facts.offsetSyncs.evidence],
    };
  },
};

const wouldSkip: MirrorRule = {
  id: "mirror.would-skip",
  meaning:
    "A group's position on the target is past records that it has not read on the source. It cannot tell this from a group that has already moved to the target.",
  cause: "After a switch to the second site, some applications would miss records.",
  check: (investigated) => {
    const groups = groupsWhere(investigated, overshoots);
    if (groups.length === 0) return null;
    return {
      effect: "failing",
      when: "now",
      label: "Failover would skip",
      summary: `After a failover ${namesOf(groups)} would skip ${sum(groups, "skipped")}`,
      detail: `In ${partitionsPhrase(rowsOf(groups))} the position on the target is past records that were not read on the source. MirrorMaker does not pass a rewind on, its versions up to 3.4.0 can translate too far, and a group that already runs on the target has moved on by itself.`,
      nextStep: "Unless the group has already moved to the target, set its offsets there back before it starts.",
      evidence: positions(investigated),
    };
  },
};

const notSynced: MirrorRule = {
  id: "mirror.not-synced",
  meaning:
    "A group has checkpoints, and no offsets on the target. It cannot know whether the application applies checkpoints itself.",
  cause: "Before a switch to the second site, each application must be told by hand where to go on.",
  check: (investigated) => {
    const groups = groupsWhere(investigated, needsApplying);
    if (groups.length === 0) return null;
    return {
      effect: "failing",
      when: "now",
      label: "Offsets not synced",
      summary: `${namesOf(groups)} ${agree(groups.length, "has", "have")} checkpoints, but no offsets on the target`,
      detail: `A consumer does not read checkpoints by itself: started as it is, it follows \`auto.offset.reset\`. From the checkpoints it would reread ${sum(groups, "reread")}. \`sync.group.offsets.enabled\` is false by default, and nothing is synced while the group has members on the target.`,
      nextStep: "Set `sync.group.offsets.enabled=true`, or make applying the checkpoints a step of the failover.",
      evidence: positions(investigated),
    };
  },
};

function whyUnplaced(investigated: MirrorCase, groups: FailoverGroup[]): Draft {
  const { checkpoints, mirrorRecords } = investigated.facts;
  const summary = `What a failover would do to ${namesOf(groups)} is not known`;
  const base = { effect: "unknown", when: "now", label: "Position unknown", summary } as const;
  const evidence = positions(investigated);
  if (rowsOf(groups).some(({ resume }) => resume === "unknown")) {
    if (!checkpoints.ok) return couldNotRead("The checkpoints", checkpoints, "now");
    const { undecodable, topic, complete } = checkpoints.value;
    const nextStep = "Check the mirror's `sourceAlias`, and read the topic with MirrorMaker's CheckpointFormatter.";
    if (undecodable > 0) {
      const detail = `${plural(undecodable, "record")} of ${code(topic)} could not be decoded, and may be the newest for the group.`;
      return { ...base, detail, nextStep, evidence };
    }
    if (!complete)
      return { ...base, detail: `Only the newest records of ${code(topic)} were read.`, nextStep, evidence };
  }
  const shortfall = valueOf(mirrorRecords)?.shortfall;
  return {
    ...base,
    detail: shortfall?.reason ?? "The records at its commit on the source could not be found on the target.",
    nextStep: shortfall?.remedy ?? "Check that the source still holds the records at the group's commit.",
    evidence,
  };
}

const unchecked: MirrorRule = {
  id: "mirror.groups-unchecked",
  meaning: "No group was found, or a position could not be read, decoded or found among the records.",
  check: (investigated) => {
    const { mirrorGroups, mirrorSource, mirrorTarget } = investigated.facts;
    if (!asksFailover(investigated) || !mirrorSource.ok || valueOf(mirrorTarget)?.exists !== true) return null;
    if (!mirrorGroups.ok) return couldNotRead("The consumer groups", mirrorGroups, "now");
    const [unread] = mirrorGroups.value.flatMap(({ name, onSource, onTarget }) =>
      [onSource, onTarget].flatMap((commits) =>
        commits.ok ? [] : couldNotRead(`The offsets of ${code(name)}`, commits, "now"),
      ),
    );
    if (unread) return unread;
    const unplaced = groupsWhere(investigated, isUndecided);
    const drafts = unplaced.length > 0 ? [whyUnplaced(investigated, unplaced)] : [];
    const unused = investigated.crossing.groups.filter(({ partitions }) => partitions.length === 0);
    if (unused.length === 0 && mirrorGroups.value.length > 0) return drafts;
    const who = unused.length > 0 ? `${namesOf(unused)} ${agree(unused.length, "has", "have")} no` : "No group has a";
    return drafts.concat({
      effect: "unknown",
      when: "now",
      label: unused.length > 0 ? "Group not found" : "No group checked",
      summary: `${who} commit for the topic on the source`,
      detail: "There is no position to carry over, as far as Rowtrace's user may see the groups.",
      nextStep: "Name the groups that would fail over in `mirror.groups`, and allow Rowtrace's user to describe them.",
      evidence: mirrorGroups.evidence,
    });
  },
};

const wouldReread: MirrorRule = {
  id: "mirror.would-reread",
  meaning: "How many records the synced groups would get again.",
  check: (investigated) => {
    const groups = groupsWhere(investigated, ({ resume, reread }) => resume === "group" && reread !== null);
    if (groups.length === 0) return null;
    return {
      effect: "info",
      when: "now",
      label: "Offsets synced",
      summary: `After a failover ${namesOf(groups)} would reread ${sum(groups, "reread")}`,
      detail:
        "MirrorMaker translates an offset to the last offset sync before it, so a consumer gets some records again. A lower `offset.lag.max` makes them fewer.",
      nextStep: null,
      evidence: positions(investigated),
    };
  },
};

export const groupRules: MirrorRule[] = [noCheckpoints, wouldSkip, notSynced, unchecked, wouldReread];
