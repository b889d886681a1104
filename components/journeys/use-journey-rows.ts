import { useQueries } from "@tanstack/react-query";
import { useCallback, useState } from "react";
import { call, runJsonPath } from "@/components/api/client";
import { journeysQuery } from "@/components/run/views";
import { withQuery } from "@/components/shell/paths";
import { FROZEN } from "@/components/table/whole-list";
import type { Journey, JourneyPage, JourneySort } from "@/lib/model/journey";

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
export function useJourneyRows(runId: string, page: JourneyPage, sort: JourneySort | null): JourneyRows {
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
