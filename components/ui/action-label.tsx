import type { ReactNode } from "react";

/** The text of a button that a phone shows as its icon alone. Screen readers still get it. */
export function ActionLabel({ children }: { children: ReactNode }): ReactNode {
  return <span className="max-sm:sr-only">{children}</span>;
}
