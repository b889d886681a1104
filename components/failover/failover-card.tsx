import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { DataTable } from "@/components/table/data-table";
import { Card } from "@/components/ui/card";
import { Paragraph } from "@/components/ui/prose";
import { FailoverBadge } from "@/components/verdict/badges";
import type { Failover, FailoverGroup } from "@/lib/model/failover";
import { plural } from "@/lib/wording/count";
import { describeGroup, describeUncopied, FAILOVER_COLUMNS, failoverRows } from "@/lib/wording/failover";

/** `headline` is the verdict's, which is not repeated. */
export function FailoverCard({ failover, headline }: { failover: Failover; headline: string }): ReactNode {
  return (
    <Card aria-label="Failover" className="flex flex-col gap-2 wrap-anywhere">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <h2 className="text-base font-semibold">Failover</h2>
        <FailoverBadge answer={failover.answer} />
        <span className="text-muted text-xs sm:ml-auto">If the consumers had moved at the time of the run</span>
      </div>
      {failover.headline !== headline && <p className="font-medium">{failover.headline}</p>}
      <Paragraph
        className="text-muted"
        text={describeUncopied(failover) + (failover.topic ? ` On the target the topic is \`${failover.topic}\`.` : "")}
      />
      <ul aria-label="Groups" className="mt-1 empty:hidden">
        {failover.groups.map((group) => (
          <Group key={group.group} failover={failover} group={group} />
        ))}
      </ul>
    </Card>
  );
}

function Group({ failover, group }: { failover: Failover; group: FailoverGroup }): ReactNode {
  return (
    <li className="flex flex-col gap-1 border-t py-3 last:pb-0">
      <h3 className="font-mono text-[13px] font-semibold">{group.group}</h3>
      <Paragraph text={describeGroup(group)} />
      {group.partitions.length > 0 && (
        <details className="group">
          <summary className="text-muted flex w-fit cursor-pointer items-center gap-1 rounded-xs py-1 text-xs">
            <ChevronRight aria-hidden className="size-3.5 shrink-0 group-open:rotate-90" />
            {plural(group.partitions.length, "partition")}
          </summary>
          <div className="mt-1.5">
            <DataTable
              label={`Partitions of ${group.group}`}
              columns={FAILOVER_COLUMNS}
              rows={failoverRows(failover, group)}
            />
          </div>
        </details>
      )}
    </li>
  );
}
