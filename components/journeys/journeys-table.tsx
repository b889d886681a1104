"use client";

import type { SortingState } from "@tanstack/react-table";
import { useRouter } from "next/navigation";
import { useMemo, useOptimistic, useTransition, type ReactNode } from "react";
import { journeysPath } from "@/components/run/views";
import { VirtualTable } from "@/components/table/virtual-table";
import { FetchFailure } from "@/components/table/whole-list";
import { useWithinBase } from "@/components/ui/link";
import type { JourneyPage, JourneySort } from "@/lib/model/journey";
import { journeyColumns } from "./journey-columns";
import { useJourneyRows } from "./use-journey-rows";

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
