"use client";

import { useCallback, type ReactNode } from "react";
import { SPAN_COLUMNS, type Column } from "@/components/table/columns";
import { VirtualTable } from "@/components/table/virtual-table";
import { FetchFailure, useWholeList, type FirstRows } from "@/components/table/whole-list";
import type { DeadBatch, Suspect, Triage } from "@/lib/model/plan";
import { formatCount } from "@/lib/wording/count";
import { SuspectsTable } from "./suspects-table";

type Batch = Omit<DeadBatch, "suspects">;

const BATCH_COLUMNS: Column<Batch>[] = [
  ...SPAN_COLUMNS,
  {
    id: "alreadyInTable",
    header: "In the table",
    width: "7.5rem",
    numeric: true,
    sortBy: ({ alreadyInTable }) => alreadyInTable,
    cell: ({ alreadyInTable }) => formatCount(alreadyInTable),
  },
];

export function BatchesTable({ batches }: { batches: Batch[] }): ReactNode {
  return <VirtualTable label="Batches" columns={BATCH_COLUMNS} rows={batches} />;
}

interface Props {
  /** The address of the run's triage, and the cause's place in it. */
  whole: string;
  position: number;
  first: FirstRows<Suspect>;
}

export function CauseSuspects({ whole, position, first }: Props): ReactNode {
  const pick = useCallback(
    ({ causes }: Triage) => causes[position]?.batches.flatMap(({ suspects }) => suspects) ?? [],
    [position],
  );
  const { rows, total, error, retry } = useWholeList(first, whole, pick);
  return (
    <>
      <FetchFailure error={error} retry={retry} />
      <SuspectsTable rows={rows} total={total} />
    </>
  );
}
