import type { Case } from "@/lib/core/case";
import {
  commitsPastEnd,
  connectorHalted,
  groupIsEmpty,
  groupUnseen,
  lagOf,
  positionIn,
} from "@/lib/core/consumer-position";
import { commitMoved, oldestMs, overdueIn, waitingIn } from "@/lib/core/delay";
import { code, countOf, offsetsPhrase, partitionsPhrase, subject, withReason } from "@/lib/core/phrases";
import type { Segment } from "@/lib/core/segments";
import { couldNotRead, type Rule, type StageDefinition } from "@/lib/core/stage";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { formatCount } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";

function waitPhrase({ facts }: Case, segments: Segment[]): string {
  const sinceMs = oldestMs(segments);
  const oldest = sinceMs === null ? "" : ` The oldest is ${formatDuration(Math.max(0, facts.nowMs - sinceMs))} old.`;
  return `${subject(segments, "is", "are")} waiting in ${partitionsPhrase(segments)}.${oldest}`;
}

const unreadable: Rule = {
  id: "offsets.unreadable",
  meaning:
    "The group, or part of the window, could not be read. It cannot say whether the consumer went past a record.",
  explains: "unread",
  check: (investigated) => {
    const { facts, windows } = investigated;
    for (const [what, fact] of [
      ["The topic's offsets", facts.bounds],
      ["The group's offsets", facts.commits],
      ["The group's members", facts.group],
    ] as const) {
      if (!fact.ok) return couldNotRead(what, fact, "now");
    }
    if (groupUnseen(facts)) return null;
    const positionUnknown =
      windows.some(({ partition }) => positionIn(partition, facts) === null) && commitsPastEnd(facts).length === 0;
    const ageless = oldestMs(waitingIn(investigated)) === null && waitingIn(investigated).length > 0;
    const untraced = withReason(investigated, "expired", "unread").some(
      ({ partition, end, reason }) => reason === "expired" || end > (positionIn(partition, facts) ?? 0n),
    );
    if (!positionUnknown && !ageless && !untraced && !investigated.incomplete) return null;
    return {
      effect: "unknown",
      label: "Only partly checked",
      summary: "The group could not be checked over the whole window",
      detail:
        "Some of the window's records are deleted or could not be read, so a stall, or a deletion before they were consumed, would not show.",
      nextStep: "See what the Kafka and insert stages could not read.",
      evidence: evidenceOf(facts.bounds, facts.commits),
    };
  },
};

const noGroup: Rule = {
  id: "offsets.no-group",
  meaning:
    "The group has no commit and no member for this topic. It cannot see a group name that the Connect worker overrides.",
  check: ({ facts }) =>
    facts.commits.ok && groupUnseen(facts)
      ? {
          effect: "unknown",
          when: "now",
          label: "Group not found",
          summary: `The group ${code(facts.target.group ?? "")} has no offsets or members for this topic`,
          detail:
            "The consumer has never run, its offsets have expired, or it uses another group. A Connect worker can override the name without REST showing it.",
          nextStep: "Put the right name in `consumer.group`.",
          evidence: evidenceOf(facts.commits, facts.group),
        }
      : null,
};

const stalled: Rule = {
  id: "offsets.stalled",
  meaning:
    "Records are waiting, and the group has no members, or they are older than `stalledAfter` and the commit did not move between samples. It cannot tell a stall from a slow consumer that commits once a minute.",
  explains: "delay",
  cause: "Records are waiting, and the loader is not moving.",
  check: (investigated) => {
    const { facts } = investigated;
    const empty = groupIsEmpty(facts);
    const stuck = empty
      ? waitingIn(investigated)
      : overdueIn(investigated).filter(({ partition }) => !commitMoved(investigated, partition));
    if (stuck.length === 0) return null;
    return {
      effect: "failing",
      certainty: empty ? "proven" : "inferred",
      when: "now",
      label: `Stalled, ${countOf(stuck)} waiting`,
      summary: empty ? "The group has no members, so its offsets stand still" : "The group is not moving",
      detail: `${waitPhrase(investigated, stuck)}${empty ? "" : " The commit did not move between samples, though a consumer that commits once a minute may only be slow."}`,
      nextStep: "Get the consumer going again before the topic's retention reaches these records. They need no replay.",
      evidence: evidenceOf(facts.commits, facts.group, facts.bounds),
    };
  },
};

const lagging: Rule = {
  id: "offsets.lagging",
  meaning: "Records are older than `stalledAfter`, and the commit is moving. It cannot say whether it is catching up.",
  explains: "delay",
  cause: "The loader is working, but has fallen behind.",
  causeAsWarning: true,
  check: (investigated) => {
    const slow = overdueIn(investigated).filter(({ partition }) => commitMoved(investigated, partition));
    if (slow.length === 0) return null;
    return {
      effect: "warning",
      when: "now",
      label: "Behind, but moving",
      summary: "The group is behind, but moving",
      detail: waitPhrase(investigated, slow),
      nextStep: "Wait, or give the consumer more tasks.",
      evidence: investigated.facts.commits.evidence,
    };
  },
};

const replayWaiting: Rule = {
  id: "offsets.replay-waiting",
  meaning: "A missing record is in the topic again, where the consumer has yet to commit. It counts as pending.",
  explains: "delay",
  check: (investigated) => {
    const replayed = withReason(investigated, "replay-waiting");
    if (replayed.length === 0) return null;
    return {
      effect: "warning",
      when: "now",
      label: "A replay is on its way",
      summary: `${subject(replayed, "was", "were")} sent again, and the consumer has not committed that yet`,
      detail: `The topic holds later copies of ${offsetsPhrase(replayed)}, which have no row so far.`,
      nextStep: "Do not replay them again. Run again once the consumer has committed.",
      evidence: evidenceOf(investigated.facts.replays, investigated.facts.commits),
    };
  },
};

const rewound: Rule = {
  id: "offsets.rewound",
  meaning:
    "The commit went backwards between two samples. It cannot see a rewind before the run. That shows as `insert.rewritten`.",
  check: ({ facts }) => {
    const [first, ...later] = valueOf(facts.commits) ?? [];
    const back = [...(first?.committed ?? [])].filter(([id, offset]) =>
      later.some(({ committed }) => (committed.get(id) ?? offset) < offset),
    );
    if (back.length === 0) return null;
    return {
      effect: "warning",
      when: "now",
      label: "Rewound",
      summary: `The commit went backwards in ${partitionsPhrase(back.map(([id]) => id))}`,
      detail: "The consumer will read records again, and will write them twice unless the table deduplicates them.",
      nextStep: "Find out who reset the group's offsets.",
      evidence: facts.commits.evidence,
    };
  },
};

const pastEnd: Rule = {
  id: "offsets.past-end",
  meaning:
    "The commit lies past the end of the log. It cannot say why. `kafka.log-cut` does, where the log was cut back.",
  cause: "The message queue now holds less than the loader has already read.",
  check: ({ facts }) => {
    const beyond = commitsPastEnd(facts);
    if (!beyond[0]) return null;
    return {
      effect: "failing",
      when: "now",
      label: "Commit past the end",
      summary: `The commit lies past the end of ${partitionsPhrase(beyond)}`,
      detail: `Partition ${beyond[0].partition} ends at ${beyond[0].end} and the group has committed ${beyond[0].committed}. The log was cut back or the topic was recreated, and the consumer may skip what now has those offsets.`,
      nextStep: "Stop the consumer and set its offsets to the first record that has no row.",
      evidence: evidenceOf(facts.laterBounds, facts.commits),
    };
  },
};

const overtaken: Rule = {
  id: "offsets.overtaken",
  meaning:
    "Offsets that no insert covered are below the log start. It cannot count exactly: it takes each offset for a record, and stays unknown on a topic with markers, compaction or filters.",
  cause: "The message queue deleted records before the loader had read them.",
  check: (investigated) => {
    const { facts } = investigated;
    const gone = withReason(investigated, "expired-unread");
    if (gone.length === 0) return null;
    return {
      effect: "failing",
      certainty: "inferred",
      label: "Overtaken by retention",
      summary: `${subject(gone, "was", "were")} deleted before the consumer wrote them`,
      detail: `No insert ever covered ${offsetsPhrase(gone)}, and the log now starts after them. They are not recoverable from Kafka. The count takes each offset for one record.`,
      nextStep: "Send them again from upstream, and keep records for longer than the consumer can be down.",
      evidence: evidenceOf(facts.bounds, facts.ledger, facts.ledgerEdges, facts.commits),
    };
  },
};

export const offsetsStage: StageDefinition = {
  id: "offsets",
  rules: [unreadable, noGroup, overtaken, pastEnd, stalled, lagging, replayWaiting, rewound],
  readings: ({ facts }) => [facts.commits, facts.group, facts.bounds, facts.laterBounds],
  describe: (investigated) => {
    const lag = lagOf(investigated.facts);
    const known = investigated.facts.commits.ok && investigated.facts.bounds.ok;
    const idle = groupIsEmpty(investigated.facts) || connectorHalted(investigated.facts);
    return {
      headline: idle ? "Not being read" : "Keeping up",
      note: !known ? "" : lag === 0 ? "No lag" : `Lag ${formatCount(lag)}`,
    };
  },
};

export const notRunning: Rule = {
  id: "consumer.not-running",
  meaning:
    "The group has no members now. It cannot see the members of a group with `group.protocol=consumer`, which is the unknown case.",
  explains: "delay",
  risk: "The loader is not running.",
  check: ({ facts }) => {
    if (!facts.group.ok) return couldNotRead("The group's members", facts.group, "now");
    if (facts.group.value.members.length > 0) return null;
    const base = { when: "now", evidence: facts.group.evidence } as const;
    const group = code(facts.target.group ?? "");
    if (groupIsEmpty(facts)) {
      const detail = "Nothing is reading the topic for it. Records wait in Kafka for as long as the topic keeps them.";
      return {
        ...base,
        effect: "warning",
        label: "Not running",
        summary: `The group ${group} has no members`,
        detail,
        nextStep: "Start the consumer.",
      };
    }
    return {
      ...base,
      effect: "unknown",
      label: "Members not visible",
      summary: `Kafka does not show the members of ${group}`,
      detail: "It answers the same way for a group that does not exist and for one with `group.protocol=consumer`.",
      nextStep: "Check `consumer.group`, and describe the group with Kafka's own tool.",
    };
  },
};
