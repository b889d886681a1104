import { offsetsPhrase, timePhrase } from "@/lib/core/phrases";
import { recordsIn } from "@/lib/core/segments";
import type { StageDefinition } from "@/lib/core/stage";
import { NO_MIRROR_READINGS, type MirrorReadings } from "@/lib/model/facts/mirror";
import { least } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { formatCount, plural } from "@/lib/wording/count";
import { describeRecords, totalOf } from "@/lib/wording/failover";
import { formatDuration } from "@/lib/wording/time";
import type { MirrorCase, MirrorRule } from "../classify/window";
import { heartbeatOf, holdUpOf, lastSyncMs, lookedAtMs, WATCH_MS, type HoldUp } from "../delay";
import { comparison, dataRules } from "./data";
import { groupRules } from "./groups";

const READINGS = Object.keys(NO_MIRROR_READINGS) as (keyof MirrorReadings)[];

function describeHoldUp(investigated: MirrorCase, { backlogs }: HoldUp) {
  const { facts } = investigated;
  const at = (ms: number): string => timePhrase(investigated, ms, true);
  const [heartbeat, syncMs] = [heartbeatOf(facts), lastSyncMs(facts)];
  const oldestMs = least(backlogs.map((backlog) => backlog.oldestMs));
  const spans = backlogs.flatMap(({ partition, span }) => (span ? [{ partition, ...span }] : []));
  const sentences = [
    `On the source they are at ${offsetsPhrase(spans)}.`,
    oldestMs === null ? "" : `The oldest is from ${at(oldestMs)}.`,
    heartbeat
      ? `The last heartbeat that crossed is from ${at(heartbeat.lastMs)}.`
      : "No copied heartbeat could be seen.",
    syncMs === null ? "" : `The last offset sync is from ${at(syncMs)}.`,
  ];
  return {
    waiting: describeRecords(totalOf(backlogs, "records")),
    detail: sentences.filter(Boolean).join(" "),
    evidence: [...evidenceOf(facts.mirrorWatch, facts.heartbeats, facts.offsetSyncs), ...comparison(investigated)],
  };
}

const stopped: MirrorRule = {
  id: "mirror.stopped",
  meaning:
    "Records are waiting, and for 10 seconds no record, heartbeat or offset sync showed any life. It cannot, without copied heartbeats, rule out a pause, or an open transaction that a `read_committed` mirror waits for.",
  cause: "Copying to the second site has stopped.",
  check: (investigated) => {
    const holdUp = holdUpOf(investigated);
    if (holdUp?.kind !== "stopped") return null;
    const { waiting, detail, evidence } = describeHoldUp(investigated, holdUp);
    return {
      effect: "failing",
      certainty: heartbeatOf(investigated.facts) ? "proven" : "inferred",
      when: "now",
      label: "Stopped",
      summary: `The mirror has stopped, with ${waiting} waiting`,
      detail: `Nothing arrived while the target was watched for ${formatDuration(WATCH_MS)}. ${detail}`,
      nextStep:
        "Start MirrorMaker, or restart the failed tasks of its MirrorSourceConnector, before the source's retention takes these records. It goes on where it left off, so copy nothing by hand.",
      evidence,
    };
  },
};

const behind: MirrorRule = {
  id: "mirror.behind",
  meaning:
    "A record has waited longer than `limits.stalledAfter`, or its partition stood still for 10 seconds. It cannot tell a failed task from a slow one.",
  cause: "Copying to the second site has fallen behind.",
  check: (investigated) => {
    const holdUp = holdUpOf(investigated);
    if (holdUp?.kind !== "behind") return null;
    const { waiting, detail, evidence } = describeHoldUp(investigated, holdUp);
    return {
      effect: "failing",
      when: "now",
      label: "Behind",
      summary: `The mirror is behind, with ${waiting} waiting`,
      detail,
      nextStep:
        "Look for a failed task of the MirrorSourceConnector, which holds up only its own partitions. If all run, raise `tasks.max`. Copy nothing by hand.",
      evidence,
    };
  },
};

const silent: MirrorRule = {
  id: "mirror.silent",
  meaning:
    "Heartbeats have stopped crossing, and nothing has crossed since. It cannot tell a stopped mirror from stopped heartbeats.",
  risk: "Copying to the second site shows no sign of life.",
  check: (investigated) => {
    const { facts } = investigated;
    const heartbeat = heartbeatOf(facts);
    if (!heartbeat?.silent || holdUpOf(investigated)) return null;
    // Copying that went on after the last heartbeat shows that only the heartbeats were switched off.
    const arrivals = [...(valueOf(facts.mirrorRecords)?.target.values() ?? [])].map(({ records }) => records.at(-1));
    const signs = [lastSyncMs(facts), ...arrivals.map((arrival) => arrival?.timestampMs)];
    if (signs.some((ms) => (ms ?? 0) > heartbeat.lastMs + WATCH_MS)) return null;
    return {
      effect: "warning",
      certainty: "inferred",
      when: "now",
      label: "No heartbeats",
      summary: `No heartbeat has crossed for ${formatDuration(lookedAtMs(facts) - heartbeat.lastMs)}`,
      detail: "No record of this topic is held up yet, but the mirror may be down.",
      nextStep: "Check that MirrorMaker is running.",
      evidence: facts.heartbeats.evidence,
    };
  },
};

export const mirrorStage: StageDefinition<MirrorCase> = {
  id: "mirror",
  rules: [...dataRules, stopped, behind, silent, ...groupRules],
  readings: ({ facts }) => READINGS.map((name) => facts[name]),
  describe: ({ crossing: { ruled, groups }, facts }) => {
    const copied = recordsIn(ruled.filter(({ bucket }) => bucket === "present"));
    const compared = facts.mirrorSource.ok && facts.mirrorTarget.ok;
    return {
      headline: groups.length > 0 ? `${plural(groups.length, "group")} can fail over` : "Nothing held up",
      note: compared ? `${formatCount(copied)} of ${plural(recordsIn(ruled), "record")} copied` : "",
    };
  },
};
