"use client";

import { useQuery } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useEffect, type ReactNode } from "react";
import { ApiError, call } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";

const QUIET_POLL_MS = 10_000;
const RUNNING_POLL_MS = 2000;

interface Props {
  /** Where the API gives what the page shows. */
  path: string;
  shown: object;
  running: boolean;
}

/**
 * Has the server render the page again when its subject has changed. It asks the API first, because a refresh that
 * fails replaces the page, and with it whatever was being typed.
 */
export function KeepCurrent({ path, shown, running }: Props): ReactNode {
  const router = useRouter();
  const { data, dataUpdatedAt, error } = useQuery({
    queryKey: ["current", path],
    queryFn: async ({ signal }) => {
      const latest = await call<unknown>(path, { signal });
      return JSON.stringify(latest) !== JSON.stringify(shown);
    },
    initialData: false,
    gcTime: 0,
    refetchInterval: running ? RUNNING_POLL_MS : QUIET_POLL_MS,
    // The next poll is the retry.
    retry: false,
  });
  useEffect(() => {
    if (data) router.refresh();
  }, [data, dataUpdatedAt, router]);

  // A link that was revoked or has expired stops showing in the tabs that are still open, too.
  const gone = error instanceof ApiError && error.status === 404;
  useEffect(() => {
    if (gone) window.location.reload();
  }, [gone]);

  return <ErrorNotice error={error}>This page may be out of date.</ErrorNotice>;
}
