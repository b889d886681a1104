"use client";

import type { SortingState } from "@tanstack/react-table";
import { useRouter } from "next/navigation";
import { useCallback, useMemo, useOptimistic, useState, useTransition, type ReactNode } from "react";
import { useQueries } from "@tanstack/react-query";
import { journeysPath, journeysQuery } from "@/components/run/views";
import { VirtualTable } from "@/components/table/virtual-table";
import { FetchFailure, FROZEN } from "@/components/table/whole-list";
import { useWithinBase } from "@/components/ui/link";
import type { Journey } from "@/lib/model/journey";
import type { JourneyPage, JourneySort } from "@/lib/model/journey-page";
import { call, runJsonPath } from "../api/client";
import { withQuery } from "../shell/paths";
import { journeyColumns } from "./journey-columns";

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

interface Props {
  runId: string;
  timezone: string;
  unit?: "row";
  page: JourneyPage;
  sort: JourneySort | null;
}

/** The server sorts, since only it has every row. The order is part of the address. */
export function JourneysTable({ runId, timezone, unit, page, sort }: Props): ReactNode {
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
