import { sentenceOf } from "@/lib/core/classification";
import { code, countOf, offsetsPhrase, partitionsPhrase, replayPhrase } from "@/lib/core/phrases";
import type { MirrorReason } from "@/lib/core/reasons";
import type { Segment } from "@/lib/core/segments";
import { couldNotRead, type Draft } from "@/lib/core/stage";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { agree, listed, plural } from "@/lib/wording/count";
import type { MirrorCase, MirrorRule } from "../classify/window";
import { groupsWhere } from "../failover";

const ruled = ({ crossing }: MirrorCase, test: (segment: Segment) => boolean): Segment[] => crossing.ruled.filter(test);
export const comparison = ({ facts }: MirrorCase): string[] =>
  evidenceOf(facts.mirrorRecords, facts.mirrorTarget, facts.mirrorSource);

/** A standby's gaps are its state today. They explain nothing about the rows of a sink that reads the source. */
const whenFor = ({ scope }: MirrorCase): Draft["when"] =>
  scope.destination === "mirror" || scope.mirror?.direction === "in" ? "window" : "now";

const unreadable: MirrorRule = {
  id: "mirror.unreadable",
  meaning: "A cluster, or a partition's leader, did not answer.",
  explains: "unread",
  check: ({ facts: { mirrorSource, mirrorTarget, bounds } }) => {
    if (!bounds.ok) return couldNotRead("The pipeline's topic", bounds);
    if (!mirrorSource.ok) return couldNotRead("The mirror's source", mirrorSource);
    if (!mirrorTarget.ok) return couldNotRead("The mirror's target", mirrorTarget);
    return Object.entries({ source: mirrorSource, target: mirrorTarget }).flatMap(([end, { value, evidence }]) => {
      const { unreadable: partitions } = value.bounds;
      if (!partitions[0]) return [];
      const what = `On the ${end}, ${partitionsPhrase(partitions)}`;
      const remedy = "Bring their leader back and run again.";
      return couldNotRead(what, { ok: false, reason: partitions[0].problem, remedy, evidence });
    });
  },
};

const noCopy: MirrorRule = {
  id: "mirror.no-copy",
  meaning:
    "The target has no topic of the expected name. It is unknown where a topic has a like name. It cannot see topics that Rowtrace's user may not describe.",
  cause: "These records are not being copied to the second site at all.",
  check: ({ facts }) => {
    const target = valueOf(facts.mirrorTarget);
    if (!target || target.exists) return null;
    const absent: Draft = {
      effect: "failing",
      when: "now",
      label: "No copy on the target",
      summary: `The target has no topic ${code(target.topic)}`,
      detail: "It has none with a like name either, so nothing of this topic is there.",
      nextStep:
        "Check that the flow is enabled and that its `topics` covers this one. MirrorMaker looks for new topics every `refresh.topics.interval.seconds`, by default 10 minutes.",
      evidence: facts.mirrorTarget.evidence,
    };
    if (target.lookalikes.length === 0) return absent;
    const detail = `It has ${listed(target.lookalikes.map(code), 3)}, so the copy may go by another name.`;
    const nextStep = "Check the mirror's `sourceAlias`, `separator` and `naming`.";
    return { ...absent, effect: "unknown", detail, nextStep };
  },
};

const dropped: MirrorRule = {
  id: "mirror.dropped",
  meaning:
    "Records are not on the target, though those before and after them are, with nothing in their place. It cannot see a Filter transform. Records whose headers no copied one has are unknown, until `skips` names them.",
  cause: "The copying between the two sites skipped some records.",
  check: (investigated) => {
    const lost = ruled(investigated, ({ bucket }) => bucket === "lost");
    const needing = groupsWhere(investigated, ({ missing }) => missing > 0).map(({ group }) => code(group));
    if (lost.length + needing.length === 0) return null;
    const causes =
      "With `errors.tolerance=all` MirrorMaker drops a record that it cannot send, such as one that is too large. A Filter transform, or offsets that were moved on, look the same.";
    const base = { effect: "failing" as const, evidence: comparison(investigated) };
    if (lost.length === 0) {
      return {
        ...base,
        when: "now",
        label: "Dropped records",
        summary: "The mirror passed over records outside the window",
        detail: `${listed(needing, 3)} ${agree(needing.length, "has", "have")} yet to read them. ${causes}`,
        nextStep: "Investigate a window from the group's position until now, to get their offsets.",
      };
    }
    return {
      ...base,
      when: whenFor(investigated),
      label: `Dropped ${countOf(lost)}`,
      summary: `The mirror passed over ${countOf(lost)}`,
      detail: `The target has the records before and after the source's ${offsetsPhrase(lost)}, and not these. ${causes} ${replayPhrase(investigated, lost)}`,
      nextStep:
        "Remove the cause, then copy exactly these records to the target. Do not send them to the source again.",
    };
  },
};

const overtaken: MirrorRule = {
  id: "mirror.overtaken",
  meaning:
    "The source has deleted offsets that may have been in the window, or that by the offset syncs made no copy. It cannot say whether those offsets held records.",
  check: ({ crossing, facts, scope }) => {
    const { overtaken: jumps, windows } = crossing;
    const evidence = evidenceOf(facts.offsetSyncs, facts.mirrorSource);
    if (jumps.length > 0) {
      const most = sumOf(jumps, ({ offsets }) => offsets);
      return {
        effect: "unknown",
        label: "Overtaken by retention",
        summary: `The source deleted up to ${plural(most, "record")} before the mirror had copied them`,
        detail: `By the offset syncs, the target grew less than the source in ${partitionsPhrase(jumps)}. The deleted offsets may also have been transaction markers or compaction holes, and their times are not known.`,
        nextStep: "Compare the target with upstream for that period, and raise the source's retention.",
        evidence,
      };
    }
    // For the pipeline's own topic, the Kafka stage says this.
    const cut = windows.filter(({ head }) => head === "unknown");
    if (cut.length === 0 || scope.destination === "mirror") return null;
    return {
      effect: "unknown",
      label: "Window partly deleted",
      summary: `The source may have deleted part of the window in ${partitionsPhrase(cut)}`,
      detail: "No record from before the window is left there, so whether the deleted ones crossed cannot be told.",
      nextStep: "Start the window after the oldest record that the source still holds.",
      evidence,
    };
  },
};

const REMEDIES: Partial<Record<MirrorReason, string>> = {
  "maybe-expired-on-target":
    "Compare the retention of the two topics, and start the window after the target's oldest record.",
  "maybe-before-mirror":
    "Check whether the mirror was started with `auto.offset.reset=latest`. If so, these never cross.",
  "maybe-compacted-on-target": "Compare the latest value of these keys on both clusters.",
  "maybe-changed": "Check whether the mirror has a transform, and whether other producers write to the target's topic.",
  "maybe-restamped": "Give the target's topic `message.timestamp.type=CreateTime`, or compare these records by hand.",
};

const undecided: MirrorRule = {
  id: "mirror.undecided",
  meaning:
    "Records were not found, and retention, compaction, a later start, a transform, another producer or a limit may be why.",
  explains: "undecided",
  check: (investigated) => {
    const { facts, crossing } = investigated;
    const target = valueOf(facts.mirrorTarget);
    if (!target?.exists) return null;
    const denied = [target.settings, target.restamps].find((setting) => !setting.ok);
    const hindrance = valueOf(facts.mirrorRecords)?.shortfall ?? (denied?.ok === false ? denied : null);
    const base = { effect: "unknown" as const, evidence: comparison(investigated) };
    const open = ruled(investigated, ({ bucket }) => bucket === "unknown");
    const drafts = [...groupBy(open, ({ reason }) => reason)].map(([reason, own]): Draft => {
      const remedy = REMEDIES[reason as MirrorReason];
      const why = remedy || !hindrance ? "" : ` ${hindrance.reason}`;
      return {
        ...base,
        label: `${countOf(own)} undecided`,
        summary: `It is not known whether ${countOf(own)} crossed`,
        detail: `${sentenceOf({ reason })}${why} On the source, see ${offsetsPhrase(own)}.`,
        nextStep: remedy ?? hindrance?.remedy ?? "Run again.",
      };
    });
    const uncounted = crossing.backlogs.filter(({ records }) => records === null);
    if (drafts.length > 0 || uncounted.length === 0) return drafts;
    return {
      ...base,
      when: "now",
      label: "Progress unknown",
      summary: `How far the mirror has got in ${partitionsPhrase(uncounted)} is not known`,
      detail: hindrance?.reason ?? "The target's last records could not be found on the source.",
      nextStep: hindrance?.remedy ?? REMEDIES["maybe-changed"] ?? null,
    };
  },
};

const copiedTwice: MirrorRule = {
  id: "mirror.copied-twice",
  meaning:
    "The target has a record more often than the source has. In a large topic, it cannot see a repeat that follows records stamped over two minutes after the window.",
  risk: "The second site has some records more than once.",
  check: (investigated) => {
    const twice = ruled(investigated, ({ duplicates }) => duplicates > 0);
    if (twice.length === 0) return null;
    const copies = sumOf(twice, ({ duplicates }) => duplicates);
    const surplus = plural(copies, "surplus copy", "surplus copies");
    return {
      effect: "warning",
      when: whenFor(investigated),
      label: surplus,
      summary: `The mirror copied ${countOf(twice)} more than once`,
      detail: `The target has ${surplus} of the source's ${offsetsPhrase(twice)}. After a restart, MirrorMaker repeats what it copied since it last saved its offsets.`,
      nextStep: "Make sure that the target's consumers bear repeats, or turn on `exactly.once.source.support`.",
      evidence: comparison(investigated),
    };
  },
};

const abortedCopied: MirrorRule = {
  id: "mirror.aborted-copied",
  meaning: "Records of aborted transactions are ordinary records on the target.",
  risk: "The second site has some records that their sender had withdrawn.",
  check: (investigated) => {
    const count = investigated.crossing.entries.filter(({ record }) => record?.aborted).length;
    if (count === 0) return null;
    return {
      effect: "warning",
      when: whenFor(investigated),
      label: "Aborted records copied",
      summary: `The mirror copied ${plural(count, "record")} of aborted transactions`,
      detail: "On the target they are ordinary records, which even a `read_committed` consumer gets.",
      nextStep: "Give the mirror's consumer `isolation.level=read_committed`.",
      evidence: comparison(investigated),
    };
  },
};

export const dataRules: MirrorRule[] = [unreadable, noCopy, dropped, overtaken, undecided, copiedTwice, abortedCopied];
