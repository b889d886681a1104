import { useQuery } from "@tanstack/react-query";
import { useMemo, type ReactNode } from "react";
import type { RowData } from "@tanstack/react-table";
import { jsonAt } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { Button } from "@/components/ui/button";
import type { Column } from "./columns";
import { VirtualTable } from "./virtual-table";

const SENT_WITH_PAGE = 200;
const MOST_LISTED = 8;

/** As much of a list as goes to the browser with the page. `WholeTable` fetches the rest. */
export interface FirstRows<Row> {
  rows: Row[];
  total: number;
}

export function firstRows<Row>(rows: Row[]): FirstRows<Row> {
  return { rows: rows.slice(0, SENT_WITH_PAGE), total: rows.length };
}

/** A few items read best as sentences. More than that take a table. */
export function fitsList(items: readonly unknown[]): boolean {
  return items.length <= MOST_LISTED;
}

/** A finished run never changes. */
export const FROZEN = { staleTime: Infinity } as const;

interface Props<Row> {
  label: string;
  columns: readonly Column<Row>[];
  first: FirstRows<Row>;
  path: string;
  pick: (json: never) => Row[];
}

/** The first rows at once, then all of them, which `pick` finds in the JSON at `path`. */
export function WholeTable<Row extends RowData>({ first, path, pick, ...table }: Props<Row>): ReactNode {
  const { data, error, refetch } = useQuery({ ...jsonAt(path), ...FROZEN, enabled: first.rows.length < first.total });
  const rows = useMemo(() => (data ? pick(data as never) : first.rows), [data, pick, first.rows]);
  return (
    <>
      <FetchFailure error={error} retry={() => void refetch()} />
      <VirtualTable {...table} rows={rows} total={first.total} />
    </>
  );
}

export function FetchFailure({ error, retry }: { error: Error | null; retry: () => void }): ReactNode {
  if (!error) return null;
  return (
    <div className="flex items-center gap-3">
      <div className="min-w-0 flex-1">
        <ErrorNotice error={error}>Not every row could be loaded.</ErrorNotice>
      </div>
      <Button onClick={retry}>Try again</Button>
    </div>
  );
}
