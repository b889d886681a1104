"use client";

import { usePathname } from "next/navigation";
import { createContext, use, useState, type ReactNode } from "react";
import { Button } from "./button";

interface Toast {
  /** The path of the page that shows it. */
  on: string;
  content: ReactNode;
}

type Show = (toast: Toast | null) => void;

const Context = createContext<Show>(() => undefined);

/** For the result of an action whose control is gone by then, with its menu or its page. It stays until dismissed. */
export function ToastProvider({ children }: { children: ReactNode }): ReactNode {
  const [toast, show] = useState<Toast | null>(null);
  const pathname = usePathname();
  const dismiss = (): void => {
    show(null);
  };
  return (
    <Context value={show}>
      {children}
      {toast?.on === pathname && (
        <aside
          aria-label="Message"
          className="bg-card border-line-strong fixed right-3 bottom-3 z-50 flex w-96 max-w-[calc(100vw-1.5rem)] flex-col items-end gap-2 rounded-xl border p-2 shadow-xl print:hidden"
        >
          <div className="w-full">{toast.content}</div>
          <Button onClick={dismiss}>Dismiss</Button>
        </aside>
      )}
    </Context>
  );
}

export function useToast(): Show {
  return use(Context);
}
