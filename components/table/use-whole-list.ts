import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { call } from "@/components/api/client";
import type { FirstRows } from "./first-rows";

/** A finished run never changes, and a failure has its own button. */
export const FROZEN = { staleTime: Infinity, retry: false } as const;

interface WholeList<Row> extends FirstRows<Row> {
  error: Error | null;
  retry: () => void;
}

/** The first rows at once, then all of them, which `pick` finds in the JSON at `path`. */
export function useWholeList<Row>(first: FirstRows<Row>, path: string, pick: (json: never) => Row[]): WholeList<Row> {
  const { data, error, refetch } = useQuery({
    queryKey: ["frozen", path],
    queryFn: ({ signal }) => call<object>(path, { signal }),
    enabled: first.rows.length < first.total,
    ...FROZEN,
  });
  const rows = useMemo(() => (data ? pick(data as never) : first.rows), [data, pick, first.rows]);
  return { rows, total: first.total, error, retry: () => void refetch() };
}
