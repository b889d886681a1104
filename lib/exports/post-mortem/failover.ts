import { describeGroup, describeUncopied, FAILOVER_COLUMNS, failoverRows } from "@/lib/wording/failover";
import { blocks, prose, text } from "../markdown";
import { shortTable, type Chapter } from "./chapter";

export function failoverOf({ latest: { failover } }: Chapter): string {
  if (!failover) return "This pipeline has no mirror to fail over to.";
  return blocks(
    text(`${failover.headline} ${describeUncopied(failover)}`),
    ...failover.groups.flatMap((group) => [
      `**Group** ${text(group.group)}: ${prose(describeGroup(group))}`,
      shortTable([...FAILOVER_COLUMNS], failoverRows(failover, group)),
    ]),
  );
}
