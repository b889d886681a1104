"use client";

import { QueryClient, QueryClientProvider, useMutation, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useEffect, useState, useTransition, type ReactNode } from "react";
import type { LiveStatus } from "@/lib/model/run-state";
import { ApiError, call, runJsonPath } from "./client";

export interface Change {
  send: () => void;
  /** True until the page shows the change. */
  busy: boolean;
  error: Error | null;
  reset: () => void;
}

/** Sends a change, and has the server render the page again. What `onShown` sets appears together with the new page. */
export function useChange(request: () => Promise<unknown>, onShown?: () => void): Change {
  const router = useRouter();
  const [refreshing, startTransition] = useTransition();
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: request,
    onSuccess: () => {
      startTransition(() => {
        router.refresh();
        onShown?.();
      });
    },
  });
  const busy = isPending || refreshing;
  const send = (): void => {
    if (!busy) mutate();
  };
  return { send, busy, error, reset };
}

// The server is on loopback, so it can be reached even when the browser believes itself offline.
const ALWAYS = { networkMode: "always" } as const;

export function QueryProvider({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(() => new QueryClient({ defaultOptions: { queries: ALWAYS, mutations: ALWAYS } }));
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}

/** Follows a run, and has the server render the page again once it has ended. */
export function useLiveStatus(id: string, intervalMs: number): UseQueryResult<LiveStatus> {
  const router = useRouter();
  const query = useQuery({
    queryKey: ["run-status", id],
    queryFn: ({ signal }) => call<LiveStatus>(`${runJsonPath(id)}/status`, { signal }),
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

const POLL_MS = 1500;

/** What a listed run is doing. The list shows its result as soon as it has one. */
export function RunningActivity({ id }: { id: string }): ReactNode {
  return useLiveStatus(id, POLL_MS).data?.progress?.activity ?? "Investigating";
}
