import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";

/** The stages in the order that a record passes them: one row with arrows where there is room, a grid where not. */
export function Chain({ children }: { children: ReactNode }): ReactNode {
  return (
    <ol
      aria-label="Stages"
      className="grid grid-cols-2 gap-2.5 sm:grid-cols-3 lg:auto-cols-fr lg:grid-flow-col lg:grid-cols-none lg:gap-6"
    >
      {children}
    </ol>
  );
}

export function ChainItem({ children }: { children: ReactNode }): ReactNode {
  return (
    <li className="group/item relative min-w-0">
      {children}
      <ArrowRight
        aria-hidden
        className="text-neutral absolute top-1/2 -right-4.75 size-3.5 -translate-y-1/2 group-last/item:hidden max-lg:hidden"
      />
    </li>
  );
}
