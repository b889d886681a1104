"use client";

import { useRouter } from "next/navigation";
import { useMemo, useOptimistic, useTransition, type ReactNode } from "react";
import { FetchFailure } from "@/components/table/fetch-failure";
import { VirtualTable } from "@/components/table/virtual-table";
import { useWithinBase } from "@/components/ui/use-base-path";
import type { JourneyPage, JourneySort } from "@/lib/model/journey";
import { journeyColumns } from "./journey-columns";
import { journeysPath } from "./journeys-path";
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
  const [sorting, startSorting] = useTransition();
  const [shownSort, showSort] = useOptimistic(sort);
  const columns = useMemo(() => journeyColumns(timezone, unit), [timezone, unit]);
  const { rowAt, onSight, error, retry } = useJourneyRows(runId, page, sort);
  return (
    <>
      <FetchFailure error={error} retry={retry} />
      <VirtualTable
        label="Journeys"
        columns={columns}
        count={page.matching}
        rowAt={rowAt}
        onSight={onSight}
        startAt={(page.page - 1) * page.limit}
        listKey={journeysPath(runId, { ...page, sort })}
        sort={shownSort}
        onSort={(next) => {
          startSorting(() => {
            showSort(next);
            router.push(withinBase(journeysPath(runId, { ...page, sort: next })), { scroll: false });
          });
        }}
        busy={sorting}
        rowPx={49}
        className="max-h-[max(20rem,78dvh)] text-[13px] leading-5"
      />
    </>
  );
}
