import { recordsIn } from "@/lib/core/segments";
import type { StageDefinition } from "@/lib/core/stage";
import { formatCount, plural } from "@/lib/wording/count";
import type { MirrorCase } from "../classify/window";
import { dataRules } from "./data";
import { delayRules } from "./delay";
import { groupRules } from "./groups";

export const mirrorStage: StageDefinition<MirrorCase> = {
  id: "mirror",
  rules: [...dataRules, ...delayRules, ...groupRules],
  readings: ({ facts }) => [
    facts.mirrorSource,
    facts.mirrorTarget,
    facts.mirrorRecords,
    facts.mirrorWatch,
    facts.mirrorGroups,
    facts.checkpoints,
    facts.offsetSyncs,
    facts.heartbeats,
  ],
  describe: ({ crossing, facts }) => {
    const { ruled = [], groups = [] } = crossing ?? {};
    const copied = recordsIn(ruled.filter(({ bucket }) => bucket === "present"));
    const compared = facts.mirrorSource.ok && facts.mirrorTarget.ok;
    return {
      headline: groups.length > 0 ? `${plural(groups.length, "group")} can fail over` : "Nothing held up",
      note: compared ? `${formatCount(copied)} of ${plural(recordsIn(ruled), "record")} copied` : "",
    };
  },
};
