"use client";

import type { ReactNode } from "react";
import type { Column } from "@/components/table/columns";
import { VirtualTable } from "@/components/table/virtual-table";
import { Prose } from "@/components/ui/prose";
import type { Suspect } from "@/lib/model/plan";

const COLUMNS: Column<Suspect>[] = [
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
  return <VirtualTable label="Suspects" columns={COLUMNS} rows={rows} total={total} />;
}
