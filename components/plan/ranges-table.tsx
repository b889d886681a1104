"use client";

import { useMemo, type ReactNode } from "react";
import { runJsonPath } from "@/components/api/client";
import { Time } from "@/components/shell/time";
import { SPAN_COLUMNS, type Column } from "@/components/table/columns";
import { VirtualTable } from "@/components/table/virtual-table";
import { FetchFailure, useWholeList, type FirstRows } from "@/components/table/whole-list";
import { BUCKET_COLOURS, BUCKET_ORDER, Swatch } from "@/components/verdict/buckets";
import { BUCKET_LABELS } from "@/lib/model/accounting";
import type { Plan, PlanRange } from "@/lib/model/plan";
import { REPLAY_SOURCE_LABELS } from "@/lib/wording/plan";

interface Props {
  runId: string;
  timezone: string;
  first: FirstRows<PlanRange>;
  unit?: "row";
}

const rangesOf = (plan: Plan): PlanRange[] => plan.ranges;

export function RangesTable({ runId, timezone, first, unit }: Props): ReactNode {
  const { rows, total, error, retry } = useWholeList(first, `${runJsonPath(runId)}/plan`, rangesOf);
  // Rows all come from the database, which sets no deadline.
  const columns = useMemo(
    () => rangeColumns(timezone).filter(({ id }) => !unit || (id !== "source" && id !== "until")),
    [timezone, unit],
  );
  return (
    <>
      <FetchFailure error={error} retry={retry} />
      <VirtualTable label="Ranges" columns={columns} rows={rows} total={total} />
    </>
  );
}

function rangeColumns(timezone: string): Column<PlanRange>[] {
  return [
    ...SPAN_COLUMNS,
    {
      id: "bucket",
      header: "Result",
      width: "9rem",
      sortBy: ({ bucket }) => BUCKET_ORDER.indexOf(bucket),
      cell: ({ bucket }) => (
        <span className="flex items-center gap-1.5">
          <Swatch colour={BUCKET_COLOURS[bucket]} />
          {BUCKET_LABELS[bucket]}
        </span>
      ),
    },
    {
      id: "source",
      header: "Replay from",
      width: "10.5rem",
      sortBy: ({ source }) => source,
      cell: ({ source }) => REPLAY_SOURCE_LABELS[source],
    },
    {
      id: "until",
      header: "Kept until about",
      width: "15rem",
      sortBy: ({ until }) => until,
      cell: ({ until }) =>
        until === null ? <span className="text-muted">not known</span> : <Time at={until} zone={timezone} />,
    },
  ];
}
