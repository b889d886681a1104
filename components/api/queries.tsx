"use client";

import {
  QueryClient,
  QueryClientProvider,
  useMutation,
  type UseMutationOptions,
  type UseMutationResult,
} from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useRef, useState, useTransition, type ReactNode } from "react";
import { call } from "./client";

/** Ignores a call while one is under way. `isPending` cannot: a second click can come before the render that sets it. */
export function useSoleMutation<Answer, Input = void>(
  options: Omit<UseMutationOptions<Answer, Error, Input>, "onSettled">,
): UseMutationResult<Answer, Error, Input> {
  const underWay = useRef(false);
  const mutation = useMutation({
    ...options,
    onSettled: () => {
      underWay.current = false;
    },
  });
  const mutate: typeof mutation.mutate = (...input) => {
    if (underWay.current) return;
    underWay.current = true;
    mutation.mutate(...input);
  };
  return { ...mutation, mutate };
}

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
  const { mutate, isPending, error, reset } = useSoleMutation({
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

/** A change that does away with its control, which stays busy until then. `pathOf` gives the page that it leads to. */
export function useFinalChange<T>(request: () => Promise<T>, pathOf?: (answer: T) => string): Change {
  const router = useRouter();
  const { mutate, isPending, isSuccess, error, reset } = useSoleMutation({
    mutationFn: request,
    onSuccess: (answer) => {
      if (pathOf) router.push(pathOf(answer));
    },
  });
  const busy = isPending || isSuccess;
  const send = (): void => {
    if (!busy) mutate();
  };
  return { send, busy, error, reset };
}

/** A check made on request. It forgets its last answer when it starts again, so a failure never leaves an old "OK". */
export function useCheck<T>(path: string): UseMutationResult<T, Error, void> & { start: () => void } {
  const check = useSoleMutation({ mutationFn: () => call<T>(path, { method: "POST" }) });
  const start = (): void => {
    check.mutate();
  };
  return { ...check, start };
}

// The server is on loopback, so it can be reached even when the browser believes itself offline.
const ALWAYS = { networkMode: "always" } as const;
// The next poll is the retry, or else the reader's next click.
const OPTIONS = { defaultOptions: { queries: { ...ALWAYS, retry: false }, mutations: ALWAYS } };

export function QueryProvider({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(() => new QueryClient(OPTIONS));
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
