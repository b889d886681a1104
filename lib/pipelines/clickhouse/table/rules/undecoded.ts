import type { Entry } from "@/lib/core/classification";
import { offsetsPhrase } from "@/lib/core/phrases";
import type { Draft, Rule } from "@/lib/core/stage";
import { groupBy } from "@/lib/model/grouping";
import type { Undecodable } from "@/lib/model/record-format";
import { agree, formatCount, plural } from "@/lib/wording/count";

const MOST_CAUSES = 10;

/** Where Kafka has deleted the record, its dead letter was read in its place. */
export function problemOf({ record, decision }: Entry): Undecodable | null {
  return (record ?? decision.letter?.original)?.undecoded?.problem ?? null;
}

function consequences(entries: Entry[]): string[] {
  const open = entries.filter(({ decision }) => decision.reason === "undecoded");
  const unwritten = open.filter(({ decision }) => !decision.coverageGap && !decision.logged);
  const lettered = open.filter(({ decision }) => decision.letter).length;
  const timeless = entries.filter(({ record }) => record?.undecoded?.hides === "time").length;
  const logged = entries.filter(({ record, decision }) => decision.logged && record?.undecoded?.hides === "row").length;
  return [
    unwritten.length > 0 &&
      `ClickHouse's logs show rows missing from ${offsetsPhrase(unwritten)}. That counts as unknown and not as lost, since only the decoded records can show whether a replay has restored them, or whether they make a row at all.`,
    lettered > 0 && `${formatCount(lettered)} of them ${agree(lettered, "is", "are")} in the dead-letter topic.`,
    logged > 0 &&
      `For ${plural(logged, "record")} the logs show a written batch, which does not show that the row is sound.`,
    timeless > 0 && `The day of ${plural(timeless, "record")} could not be checked.`,
  ].filter((sentence) => sentence !== false);
}

export const undecoded: Rule = {
  id: "partition.undecoded",
  meaning:
    "Some records could not be decoded, so their ids or times were not read. It names each cause. It cannot call them lost or dead-lettered, even where the logs show that their batch was never written: a replay may have restored the rows.",
  behind: ["undecided"],
  check: ({ entries, facts }) => {
    const unread = entries.filter((entry) => problemOf(entry) !== null);
    const causes = [...groupBy(unread, problemOf)].sort(([, a], [, b]) => b.length - a.length);
    return causes.slice(0, MOST_CAUSES).flatMap(([problem, own]): Draft[] => {
      if (!problem) return [];
      return [
        {
          effect: "unknown",
          label: `${plural(unread.length, "record")} not decoded`,
          summary: `${plural(own.length, "record")} could not be decoded`,
          detail: [problem.reason, ...consequences(own)].join(" "),
          nextStep: problem.remedy,
          evidence: [...problem.evidence, ...facts.records.evidence],
        },
      ];
    });
  },
};
