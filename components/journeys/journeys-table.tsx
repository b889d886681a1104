"use client";

import type { SortingState } from "@tanstack/react-table";
import { useRouter } from "next/navigation";
import { useCallback, useMemo, useOptimistic, useState, useTransition, type ReactNode } from "react";
import { useQueries } from "@tanstack/react-query";
import { Layers2 } from "lucide-react";
import { call, runJsonPath } from "@/components/api/client";
import { journeysPath, journeysQuery } from "@/components/run/views";
import { withQuery } from "@/components/shell/paths";
import { Time } from "@/components/shell/time";
import type { Column } from "@/components/table/columns";
import { VirtualTable } from "@/components/table/virtual-table";
import { FetchFailure, FROZEN } from "@/components/table/whole-list";
import { Badge } from "@/components/ui/badge";
import { useWithinBase } from "@/components/ui/link";
import { Paragraph } from "@/components/ui/prose";
import { GROUP_COLOURS, Swatch } from "@/components/verdict/buckets";
import {
  groupOf,
  hasSurplusRows,
  type Journey,
  type JourneyColumn,
  type JourneyPage,
  type JourneySort,
} from "@/lib/model/journey";
import { labelOf } from "@/lib/model/stage";
import { formatCount, listed, plural } from "@/lib/wording/count";
import { describePlace, JOURNEY_GROUP_LABELS } from "@/lib/wording/plan";

const BLOCK_ROWS = 1000;
/** So that steady scrolling finds the next block there already. */
const AHEAD_ROWS = 200;

interface JourneyRows {
  rowAt: (index: number) => Journey | undefined;
  onSight: (first: number, last: number) => void;
  error: Error | null;
  retry: () => void;
}

/** The rows of the whole selection. `page` came with the document, and the others are fetched as they come in sight. */
function useJourneyRows(runId: string, page: JourneyPage, sort: JourneySort | null): JourneyRows {
  const start = (page.page - 1) * page.limit;
  const blockOf = useCallback(
    (index: number): number => Math.floor(Math.max(0, Math.min(index, page.matching - 1)) / BLOCK_ROWS),
    [page.matching],
  );
  const [from, setFrom] = useState(blockOf(start));
  const [to, setTo] = useState(from);
  const onSight = useCallback(
    (first: number, last: number) => {
      setFrom(blockOf(first - AHEAD_ROWS));
      setTo(blockOf(last + AHEAD_ROWS));
    },
    [blockOf],
  );

  const wanted = page.journeys.length < page.matching ? [...new Set([from, to])] : [];
  const results = useQueries({
    queries: wanted.map((block) => {
      const query = { ...journeysQuery({ ...page, sort }), page: String(block + 1), limit: String(BLOCK_ROWS) };
      const path = withQuery(`${runJsonPath(runId)}/journeys`, query);
      return { queryKey: ["frozen", path], queryFn: () => call<JourneyPage>(path), ...FROZEN };
    }),
  });
  // Read here and not in `rowAt`: a query renders its component again only for the fields that were read.
  const blocks = results.map(({ data }) => data?.journeys);
  return {
    rowAt: (index) => page.journeys[index - start] ?? blocks[wanted.indexOf(blockOf(index))]?.[index % BLOCK_ROWS],
    onSight,
    error: results.find(({ error }) => error)?.error ?? null,
    retry: () => {
      for (const { error, refetch } of results) if (error) void refetch();
    },
  };
}

export interface JourneysProps {
  runId: string;
  timezone: string;
  unit?: "row";
  page: JourneyPage;
  sort: JourneySort | null;
}

/** The server sorts, since only it has every row. The order is part of the address. */
export function JourneysTable({ runId, timezone, unit, page, sort }: JourneysProps): ReactNode {
  const router = useRouter();
  const withinBase = useWithinBase();
  const [busy, startSorting] = useTransition();
  const [sorting, showSorting] = useOptimistic<SortingState>(
    useMemo(() => (sort ? [{ id: sort.column, desc: sort.order === "desc" }] : []), [sort]),
  );
  const columns = useMemo(() => journeyColumns(timezone, unit), [timezone, unit]);
  const { rowAt, onSight, error, retry } = useJourneyRows(runId, page, sort);
  const listKey = journeysPath(runId, { ...page, sort });

  function onSort(next: SortingState): void {
    const column = columns.find(({ id }) => id === next[0]?.id)?.id;
    const wanted: JourneySort | null = column ? { column, order: next[0]?.desc ? "desc" : "asc" } : null;
    startSorting(() => {
      showSorting(next);
      router.push(withinBase(journeysPath(runId, { ...page, sort: wanted })), { scroll: false });
    });
  }

  return (
    <>
      <FetchFailure error={error} retry={retry} />
      <VirtualTable
        label="Journeys"
        columns={columns}
        rows={page.journeys}
        total={page.matching}
        server={{ rowAt, onSight, sorting, onSort, listKey, startAt: (page.page - 1) * page.limit, busy }}
        rowPx={49}
        className="max-h-[max(20rem,78dvh)] text-[13px] leading-5"
      />
    </>
  );
}

/** After the result come the stops, in the order in which a record passes them. They fit a window of 1280 px. */
function journeyColumns(timezone: string, unit?: "row"): Column<Journey, JourneyColumn>[] {
  const common: Column<Journey, JourneyColumn>[] = [
    {
      id: "id",
      header: "Id",
      width: "min(11rem, 34cqw)",
      cell: ({ id }) => <code className="text-xs leading-5 font-semibold">{id}</code>,
    },
    { id: "bucket", header: "Result", width: "min(15rem, 60cqw)", cell: (journey) => <Result journey={journey} /> },
    { id: "lastStage", header: "Last seen", width: "6.5rem", cell: ({ lastStage }) => labelOf({ id: lastStage }).name },
    {
      id: "kafka",
      header: "Kafka",
      width: "11.5rem",
      cell: ({ kafka, records }) => (
        <Stop value={kafka && describePlace(kafka)}>
          {records > 1
            ? `worst of ${formatCount(records)} ${unit ?? "record"}s`
            : kafka && <Time at={kafka.timestamp} zone={timezone} seconds />}
        </Stop>
      ),
    },
  ];
  if (unit) {
    const cell = ({ tablePartitions }: Journey): ReactNode => <Stop value={tablePartitions[0] ?? null} />;
    return [...common, { id: "tablePartitions", header: "Document in", width: "13rem", cell }];
  }
  return [
    ...common,
    { id: "batch", header: "Batch", width: "11rem", cell: ({ batch }) => <Stop value={batch} /> },
    {
      id: "deadLetter",
      header: "Dead letter",
      width: "8.5rem",
      cell: ({ deadLetter }) => <Stop value={deadLetter && describePlace(deadLetter)} />,
    },
    {
      id: "tablePartitions",
      header: "Table partition",
      width: "8.5rem",
      cell: ({ tablePartitions, rows }) => (
        <Stop value={tablePartitions.length > 0 ? listed(tablePartitions, 3) : null}>
          {rows > 0 && plural(rows, "row")}
        </Stop>
      ),
    },
  ];
}

function Result({ journey }: { journey: Journey }): ReactNode {
  const group = groupOf(journey);
  return (
    <>
      <p className="flex flex-wrap items-center gap-x-1.5 font-medium">
        <Swatch colour={GROUP_COLOURS[group]} />
        {JOURNEY_GROUP_LABELS[group]}
        {hasSurplusRows(journey) && (
          <Badge tone="warn" icon={Layers2}>
            {plural(journey.rows, "row")}
          </Badge>
        )}
      </p>
      <Paragraph className="text-muted text-xs" text={journey.note} />
    </>
  );
}

/** `value` is null where the id was not seen there. */
function Stop({ value, children }: { value: string | null; children?: ReactNode }): ReactNode {
  return (
    <>
      <p className={value === null ? "text-muted" : undefined}>{value ?? "not seen"}</p>
      {children && <p className="text-muted text-xs">{children}</p>}
    </>
  );
}
