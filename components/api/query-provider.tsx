"use client";

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";

// The server is on loopback, so it can be reached even when the browser believes itself offline.
const ALWAYS = { networkMode: "always" } as const;

export function QueryProvider({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(() => new QueryClient({ defaultOptions: { queries: ALWAYS, mutations: ALWAYS } }));
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
