import type { Failover, FailoverGroup } from "@/lib/model/failover";
import { describeGroup, describeUncopied, FAILOVER_LABELS, failoverRows } from "@/lib/wording/failover";
import { capped, paragraph, restInJson, type Style, type Tone } from "./layout";

const MAX_GROUPS = 10;
const MAX_PARTITIONS = 12;

const TONES: Record<Failover["answer"], Tone> = { safe: "green", manual: "yellow", unsafe: "red", unknown: "magenta" };

/** `said` is the verdict's headline, which is not repeated. */
export function failoverLines(style: Style, failover: Failover, said: string): string[] {
  const { answer, headline, topic, groups } = failover;
  const name = topic === null ? "" : ` On the target the topic is ${topic}.`;
  return [
    style.paint(TONES[answer], `Failover: ${FAILOVER_LABELS[answer]}`),
    ...paragraph(style, `${headline === said ? "" : `${headline} `}${describeUncopied(failover)}${name}`, 2),
    ...capped(groups, MAX_GROUPS, (group) => groupLines(style, failover, group), restInJson(style, 2)),
  ];
}

function groupLines(style: Style, failover: Failover, group: FailoverGroup): string[] {
  return [
    ...paragraph(style, group.group, 2, "bold"),
    ...paragraph(style, describeGroup(group), 4),
    ...capped(
      failoverRows(failover, group),
      MAX_PARTITIONS,
      ([partition = "", reread = "", skipped = "", , committed = "", , resumeOffset = ""]) =>
        paragraph(
          style,
          `partition ${partition}: source ${committed}, target ${resumeOffset}; reread ${reread}, skipped ${skipped}`,
          4,
          "dim",
        ),
      restInJson(style, 4),
    ),
  ];
}
