"use client";

import { createContext, use, type ReactNode } from "react";
import type { Member } from "@/lib/model/actor";

/** What the browser is told of who is reading. It only decides which controls show: the service decides the rest. */
export interface Reader {
  /** The holder of a dead link is anonymous. */
  kind: "member" | "link" | "anonymous";
  member: Member | null;
  mayChange: boolean;
}

const Context = createContext<Reader>({ kind: "anonymous", member: null, mayChange: false });

export function ReaderProvider({ reader, children }: { reader: Reader; children: ReactNode }): ReactNode {
  return <Context value={reader}>{children}</Context>;
}

export function useReader(): Reader {
  return use(Context);
}

export function IfMayChange({ children, otherwise }: { children: ReactNode; otherwise?: ReactNode }): ReactNode {
  return useReader().mayChange ? children : otherwise;
}
