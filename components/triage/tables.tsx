"use client";

import { useCallback, type ReactNode } from "react";
import { SPAN_COLUMNS, type Column } from "@/components/table/columns";
import { VirtualTable } from "@/components/table/virtual-table";
import { FetchFailure, useWholeList, type FirstRows } from "@/components/table/whole-list";
import { Prose } from "@/components/ui/prose";
import type { DeadBatch, Suspect, Triage } from "@/lib/model/plan";
import { formatCount } from "@/lib/wording/count";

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

const SUSPECT_COLUMNS: Column<Suspect>[] = [
  {
    id: "partition",
    header: "Partition",
    width: "6rem",
    numeric: true,
    sortBy: ({ partition, offset }) => [partition, offset],
    cell: ({ partition }) => partition,
  },
  {
    id: "offset",
    header: "Offset",
    width: "8rem",
    numeric: true,
    sortBy: (row) => row.offset,
    cell: (row) => row.offset,
  },
  { id: "id", header: "Id", width: "11.5rem", sortBy: ({ id }) => id, cell: ({ id }) => code(id, "not known") },
  {
    id: "column",
    header: "Column",
    width: "9rem",
    sortBy: ({ column }) => column,
    cell: ({ column }) => code(column, "the whole record"),
  },
  {
    id: "problem",
    header: "Problem (inferred)",
    width: "min(34rem, 90cqw)",
    sortBy: ({ problem }) => problem,
    cell: ({ problem }) => <Prose text={problem} />,
  },
];

function code(value: string | null, otherwise: string): ReactNode {
  return value === null ? <span className="text-muted">{otherwise}</span> : <code className="text-xs">{value}</code>;
}

export function SuspectsTable({ rows, total }: { rows: Suspect[]; total?: number }): ReactNode {
  return <VirtualTable label="Suspects" columns={SUSPECT_COLUMNS} rows={rows} total={total} />;
}
