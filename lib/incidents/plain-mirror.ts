import type { Failover } from "@/lib/model/failover";
import type { Run } from "@/lib/model/run";

export const MIRROR_CAUSES: Record<string, string> = {
  "mirror.no-copy": "These records are not being copied to the second site at all.",
  "mirror.stopped": "Copying to the second site has stopped.",
  "mirror.behind": "Copying to the second site has fallen behind.",
  "mirror.dropped": "The copying between the two sites skipped some records.",
  "mirror.no-checkpoints":
    "The second site has the records, but not how far each application has got. After a switch they would repeat or miss work.",
  "mirror.not-synced": "Before a switch to the second site, each application must be told by hand where to go on.",
  "mirror.would-skip": "After a switch to the second site, some applications would miss records.",
};

export const MIRROR_RISKS: Record<string, string> = {
  "mirror.silent": "Copying to the second site shows no sign of life.",
  "mirror.copied-twice": "The second site has some records more than once.",
  "mirror.aborted-copied": "The second site has some records that their sender had withdrawn.",
};

const FAILOVER_SENTENCES: Record<Failover["answer"], string> = {
  safe: "Switching to the second site would be safe.",
  manual: "Switching to the second site would first need a step by hand.",
  unsafe: "Switching to the second site would not be safe.",
  unknown: "It is not known whether switching to the second site would be safe.",
};

/** Where the copy is all that the pipeline is for, the answer on switching leads. Beside a sink, only a bad one is told. */
export function withFailover(headline: string, { failover, stages }: Run): string {
  if (!failover) return headline;
  const sentence = FAILOVER_SENTENCES[failover.answer];
  if (stages.at(-1)?.id === "mirror") return `${sentence} ${headline}`;
  return failover.answer === "unsafe" ? `${headline} ${sentence}` : headline;
}
