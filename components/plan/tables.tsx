"use client";

import { useCallback, useMemo, type ReactNode } from "react";
import { runJsonPath } from "@/components/api/client";
import { Time } from "@/components/shell/time";
import {
  countColumn,
  offsetColumn,
  partitionColumn,
  SPAN_COLUMNS,
  TOPIC_COLUMN,
  type Column,
} from "@/components/table/columns";
import { VirtualTable } from "@/components/table/virtual-table";
import { WholeTable, type FirstRows } from "@/components/table/whole-list";
import { Prose } from "@/components/ui/prose";
import { BUCKET_COLOURS, BUCKET_ORDER, Swatch } from "@/components/verdict/buckets";
import { BUCKET_LABELS } from "@/lib/model/accounting";
import type { DeadBatch, Plan, PlanRange, Suspect, Triage } from "@/lib/model/plan";
import { REPLAY_SOURCE_LABELS } from "@/lib/wording/plan";

const BATCH_COLUMNS: Column<DeadBatch>[] = [...SPAN_COLUMNS, countColumn("alreadyInTable", "In the table", "7.5rem")];

export function BatchesTable({ batches }: { batches: DeadBatch[] }): ReactNode {
  return <VirtualTable label="Batches" columns={BATCH_COLUMNS} rows={batches} />;
}

interface CauseProps {
  /** The address of the run's triage, and the cause's place in it. */
  whole: string;
  position: number;
  first: FirstRows<Suspect>;
}

export function CauseSuspects({ whole, position, first }: CauseProps): ReactNode {
  const pick = useCallback(
    ({ causes }: Triage) => causes[position]?.batches.flatMap(({ suspects }) => suspects) ?? [],
    [position],
  );
  return <WholeTable label="Suspects" columns={SUSPECT_COLUMNS} first={first} path={whole} pick={pick} />;
}

const SUSPECT_COLUMNS: Column<Suspect>[] = [
  partitionColumn("offset"),
  offsetColumn("offset", "Offset"),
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

const WITH_TOPIC: Column<Suspect>[] = [TOPIC_COLUMN, ...SUSPECT_COLUMNS];

function code(value: string | null, otherwise: string): ReactNode {
  return value === null ? <span className="text-muted">{otherwise}</span> : <code className="text-xs">{value}</code>;
}

export function SuspectsTable({ rows }: { rows: Suspect[] }): ReactNode {
  return <VirtualTable label="Suspects" columns={rows[0]?.topic ? WITH_TOPIC : SUSPECT_COLUMNS} rows={rows} />;
}

interface RangesProps {
  runId: string;
  timezone: string;
  first: FirstRows<PlanRange>;
  unit?: "row";
  namesTopics: boolean;
}

const rangesOf = (plan: Plan): PlanRange[] => plan.ranges;

export function RangesTable({ runId, timezone, first, unit, namesTopics }: RangesProps): ReactNode {
  // Rows all come from the database, which sets no deadline.
  const columns = useMemo(
    () => [
      ...(namesTopics ? [TOPIC_COLUMN] : []),
      ...rangeColumns(timezone).filter(({ id }) => !unit || (id !== "source" && id !== "until")),
    ],
    [timezone, unit, namesTopics],
  );
  const path = `${runJsonPath(runId)}/plan`;
  return <WholeTable label="Ranges" columns={columns} first={first} path={path} pick={rangesOf} />;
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
