import type { ReactNode } from "react";
import { runFileFormats } from "@/components/api/client";
import { Time } from "@/components/shell/time";
import { firstRows, fitsList } from "@/components/table/whole-list";
import { Card, CardHeading } from "@/components/ui/card";
import { DownloadLinks } from "@/components/ui/download-links";
import { Notice } from "@/components/ui/tone";
import { BUCKET_COLOURS, Swatch } from "@/components/verdict/buckets";
import { BUCKET_LABELS } from "@/lib/model/accounting";
import { distinct } from "@/lib/model/grouping";
import type { Plan, PlanRange } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { formatCount, plural } from "@/lib/wording/count";
import { describeTopic } from "@/lib/wording/failover";
import { describeIdShortfall, describeSpan, REPLAY_SOURCE_LABELS } from "@/lib/wording/plan";
import { RangesTable } from "./ranges-table";

/** The missing records as files, and their ranges. */
export function PlanLists({ run, plan }: { run: Run; plan: Plan }): ReactNode {
  const { ranges } = plan;
  const ids = plan.records.filter(({ id }) => id !== null).length;
  if (ranges.length + ids === 0) return null;
  const title = `Missing ${run.unit ?? "record"}s`;
  const shortfall = describeIdShortfall(plan);
  const lists = [
    { name: "ranges", count: ranges.length, label: plural(ranges.length, "offset range") },
    { name: "ids", count: ids, label: plural(ids, "id") },
  ];
  return (
    <Card aria-label={title}>
      <CardHeading aside={ranges.length > 0 && <code>{distinct(ranges.map(describeTopic)).join(", ")}</code>}>
        {title}
      </CardHeading>
      <div className="flex flex-col gap-2">
        {lists
          .filter(({ count }) => count > 0)
          .map(({ name, label }) => (
            <div key={name} className="flex items-center justify-between gap-3">
              <span className="font-medium">{label}</span>
              <DownloadLinks subject={name} files={runFileFormats(run.id, name)} />
            </div>
          ))}
        {shortfall && <Notice tone="neutral">{shortfall}</Notice>}
      </div>
      {fitsList(ranges) ? (
        <ul aria-label="Ranges" className="mt-4 flex flex-col gap-2.5 border-t pt-4 text-[13px] empty:hidden">
          {ranges.map((range, index) => (
            <RangeItem key={index} range={range} timezone={run.timezone} />
          ))}
        </ul>
      ) : (
        <div className="mt-4 flex flex-col gap-3">
          <RangesTable runId={run.id} timezone={run.timezone} first={firstRows(ranges)} unit={run.unit} />
        </div>
      )}
    </Card>
  );
}

function RangeItem({ range, timezone }: { range: PlanRange; timezone: string }): ReactNode {
  return (
    <li className="flex items-baseline gap-2">
      <Swatch colour={BUCKET_COLOURS[range.bucket]} />
      <div className="text-muted min-w-0">
        <span className="text-ink font-semibold">
          {formatCount(range.records)} {BUCKET_LABELS[range.bucket]}
        </span>{" "}
        in {range.cluster !== undefined && `${describeTopic(range)}, `}
        {describeSpan(range)}
        <p className="text-xs">
          From {REPLAY_SOURCE_LABELS[range.source]}
          {range.until !== null && (
            <>
              , until about <Time at={range.until} zone={timezone} />
            </>
          )}
        </p>
      </div>
    </li>
  );
}
