import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useEffect } from "react";
import { ApiError, fetchStatus, type LiveStatus } from "./client";

/** Follows a run, and has the server render the page again once it has ended. */
export function useLiveStatus(id: string, intervalMs: number): UseQueryResult<LiveStatus> {
  const router = useRouter();
  const query = useQuery({
    queryKey: ["run-status", id],
    queryFn: ({ signal }) => fetchStatus(id, signal),
    refetchInterval: ({ state }) => (hasEnded(state.data) ? false : intervalMs),
    // The next poll is the retry.
    retry: false,
  });
  // A run is not found once the link through which it was read is revoked. The page then says so.
  const ended = hasEnded(query.data) || (query.error instanceof ApiError && query.error.status === 404);
  useEffect(() => {
    if (ended) router.refresh();
  }, [ended, router]);
  return query;
}

function hasEnded(live: LiveStatus | undefined): boolean {
  return live !== undefined && live.status !== "running";
}
